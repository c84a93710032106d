//go:build unix

package keeper

import (
	"bytes"
	"encoding/gob"
	"testing"

	"golang.org/x/sys/unix"
)

// FuzzReports feeds the helper's end of a link what a confined command could forge. Reading must
// End in an error, with no panic, and leave none of the descriptors that came along open.
func FuzzReports(f *testing.F) {
	var seed bytes.Buffer
	encoder := gob.NewEncoder(&seed)
	for _, r := range []Report{{Kind: ReportReady}, {Kind: ReportStarted, Shell: 1}, {Kind: ReportEmpty}} {
		_ = encoder.Encode(r)
	}
	f.Add(seed.Bytes())
	f.Add([]byte("\xfc\x3f\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, forged []byte) {
		ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
		var pipe [2]int
		if err != nil || unix.Pipe(pipe[:]) != nil || unix.SetNonblock(pipe[0], true) != nil {
			t.Fatal("cannot make a socket and a pipe")
		}
		defer unix.Close(pipe[0])
		l, err := NewLink(ends[0])
		if err != nil {
			t.Fatal(err)
		}
		_, _ = unix.SendmsgN(ends[1], forged, unix.UnixRights(pipe[1]), nil, unix.MSG_DONTWAIT)
		CloseAll([]int{ends[1], pipe[1]})
		for reads := 0; err == nil; reads++ {
			if _, err = l.ReceiveReport(); reads > len(forged) {
				t.Fatal("there are more reports than bytes")
			}
		}
		_ = l.conn.Close()
		if _, err := unix.Read(pipe[0], make([]byte, 1)); err != nil {
			t.Fatalf("the descriptor that came along is still open: %v", err)
		}
	})
}
