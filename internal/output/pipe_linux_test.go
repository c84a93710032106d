package output

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyAPipeThatWasFullGrows(t *testing.T) {
	for _, c := range []struct{ size, written, want int }{
		{chunkSize, chunkSize / 2, chunkSize}, {chunkSize, chunkSize, widePipe}, {2 * widePipe, chunkSize, 2 * widePipe},
	} {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		must(unix.FcntlInt(w.Fd(), unix.F_SETPIPE_SZ, c.size))
		must(w.Write(make([]byte, c.written)))
		s := newStream(newStore(t, 0), Options{Limit: 100}, ignore, ignore, nil)
		s.drain(r)
		s.Flush(true)
		if got := must(unix.FcntlInt(w.Fd(), unix.F_GETPIPE_SZ, 0)); got != c.want {
			t.Errorf("after %d bytes, a pipe of %d holds %d, want %d", c.written, c.size, got, c.want)
		}
		_, _ = r.Close(), w.Close()
	}
}
