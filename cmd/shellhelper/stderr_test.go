package main

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestUnreadLogDropsAndCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		l, began, message := newQueuedLog(w), time.Now(), strings.Repeat("x", 1023)+"\n"
		const kept = maxQueuedLog / 1024
		for range kept + 7 {
			_, _ = io.WriteString(l, message)
		}
		if waited := time.Since(began); waited != 0 {
			t.Errorf("logging waited %v", waited)
		}
		go func() {
			l.flush()
			_, _ = io.WriteString(l, "last\n")
			_ = w.Close()
		}()
		got, _ := io.ReadAll(r)
		if string(got) != strings.Repeat(message, kept)+"7 messages were dropped, since stderr was not read\nlast\n" {
			t.Errorf("got %d bytes, which end in %q", len(got), got[max(0, len(got)-100):])
		}
	})
}
