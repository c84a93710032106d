package keeper

import (
	"encoding/gob"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A link carries messages and descriptors over a Unix socket. It uses gob because commands and
// environments need not be UTF-8. One goroutine may send while another receives.
type link struct {
	conn     *net.UnixConn
	enc      *gob.Encoder
	dec      *gob.Decoder
	outgoing []int
	incoming []int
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
	err := l.dec.Decode(message)
	fds := l.incoming
	l.incoming = nil
	return fds, err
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
	var control [64]byte
	n, size, _, _, err := l.conn.ReadMsgUnix(p, control[:])
	if err != nil {
		return 0, err
	}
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
