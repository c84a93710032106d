//go:build unix

package keeper

import (
	"context"
	"encoding/gob"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// maxMessage is far above the largest environment that a program can start with.
const maxMessage = 64 << 20

// A Link carries messages and descriptors over a Unix socket. It uses gob because commands and
// environments need not be UTF-8. One goroutine may send while another receives.
type Link struct {
	conn     *net.UnixConn
	enc      *gob.Encoder
	dec      *gob.Decoder
	outgoing []int
	incoming []int
	budget   int // how many more bytes may be read
}

// NewLink takes over fd.
func NewLink(fd int) (*Link, error) {
	file := os.NewFile(uintptr(fd), "link")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	l := &Link{conn: conn.(*net.UnixConn)}
	l.enc, l.dec = gob.NewEncoder(l), gob.NewDecoder(l)
	return l, nil
}

// Close makes the other side see the link as lost.
func (l *Link) Close() { _ = l.conn.Close() }

// Cut makes every send and receive fail, now and later. It is the only deadline that a link gets.
func (l *Link) Cut() { _ = l.conn.SetDeadline(time.Now()) }

// Send sends fds along with the message.
func (l *Link) Send(message any, fds ...int) error {
	l.outgoing = fds
	return l.enc.Encode(message)
}

// receive returns the descriptors that came with the message. The caller closes them.
func (l *Link) receive(message any) ([]int, error) {
	l.budget = maxMessage
	err := l.dec.Decode(message)
	fds := l.incoming
	l.incoming = nil
	return fds, err
}

// ReceiveReport is for the helper, which wants no descriptors. A confined command can forge what it returns.
func (l *Link) ReceiveReport() (r Report, err error) {
	fds, err := l.receive(&r)
	CloseAll(fds)
	return r, err
}

// ReceiveByte returns the descriptors of one byte that comes before any message.
func (l *Link) ReceiveByte() []int {
	l.budget = 1
	_, _ = l.Read(make([]byte, 1))
	fds := l.incoming
	l.incoming = nil
	return fds
}

// Write sends the waiting descriptors with the first byte.
func (l *Link) Write(p []byte) (int, error) {
	if len(l.outgoing) == 0 {
		return l.conn.Write(p)
	}
	n, _, err := l.conn.WriteMsgUnix(p, unix.UnixRights(l.outgoing...), nil)
	l.outgoing = nil
	if err != nil || n == len(p) {
		return n, err
	}
	rest, err := l.conn.Write(p[n:])
	return n + rest, err
}

// Read collects the descriptors that arrive, which package net marks close-on-exec.
func (l *Link) Read(p []byte) (int, error) {
	if l.budget <= 0 {
		return 0, errors.New("the message is too long")
	}
	var control [64]byte
	n, size, _, _, err := l.conn.ReadMsgUnix(p, control[:])
	if err != nil {
		return 0, err
	}
	l.budget -= n
	messages, _ := unix.ParseSocketControlMessage(control[:size])
	for i := range messages {
		fds, _ := unix.ParseUnixRights(&messages[i])
		l.incoming = append(l.incoming, fds...)
	}
	return n, nil
}

// CloseAll closes descriptors.
func CloseAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}

// CutAfter cuts the link after patience, or soon after ctx ends. stop reports whether it has.
func (l *Link) CutAfter(ctx context.Context, patience time.Duration) (stop func() (wasCut bool)) {
	var mu sync.Mutex // orders the cut and stop
	var stopped, wasCut bool
	cut := func() {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			wasCut = true
			l.Cut()
		}
	}
	timer := time.AfterFunc(patience, cut)
	ignoreContext := context.AfterFunc(ctx, func() { time.AfterFunc(CancelTime, cut) })
	return func() bool {
		timer.Stop()
		ignoreContext()
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		return wasCut
	}
}
