//go:build unix

package keeper

import (
	"encoding/gob"
	"errors"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// maxMessage is far above the largest environment that a program can start with.
const maxMessage = 64 << 20

// A link carries messages and descriptors over a Unix socket. It uses gob because commands and
// environments need not be UTF-8. One goroutine may send while another receives.
type link struct {
	conn     *net.UnixConn
	enc      *gob.Encoder
	dec      *gob.Decoder
	outgoing []int
	incoming []int
	budget   int // how many more bytes may be read
}

// newLink takes over fd.
func newLink(fd int) (*link, error) {
	file := os.NewFile(uintptr(fd), "link")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	l := &link{conn: conn.(*net.UnixConn)}
	l.enc, l.dec = gob.NewEncoder(l), gob.NewDecoder(l)
	return l, nil
}

// cut makes every send and receive fail, now and later. It is the only deadline that a link gets.
func (l *link) cut() { _ = l.conn.SetDeadline(time.Now()) }

func (l *link) send(message any, fds ...int) error {
	l.outgoing = fds
	return l.enc.Encode(message)
}

// receive returns the descriptors that came with the message. The caller closes them.
func (l *link) receive(message any) ([]int, error) {
	l.budget = maxMessage
	err := l.dec.Decode(message)
	fds := l.incoming
	l.incoming = nil
	return fds, err
}

// receiveReport is for the helper, which wants no descriptors. A confined command can forge what it returns.
func (l *link) receiveReport() (r report, err error) {
	fds, err := l.receive(&r)
	closeAll(fds)
	return r, err
}

// receiveByte returns the descriptors of one byte that comes before any message.
func (l *link) receiveByte() []int {
	l.budget = 1
	_, _ = l.Read(make([]byte, 1))
	fds := l.incoming
	l.incoming = nil
	return fds
}

// Write sends the waiting descriptors with the first byte.
func (l *link) Write(p []byte) (int, error) {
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
func (l *link) Read(p []byte) (int, error) {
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

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
