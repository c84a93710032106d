package ioqueue

import (
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestHangIsWaitedForOnceAndOrderIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, thaw, began := Queue{Limit: 3}, make(chan struct{}), time.Now()
		var ran []int
		for i, want := range []error{ErrStalled, ErrStalled, ErrStalled, ErrFull} {
			if err := q.Do(1, func() error { <-thaw; ran = append(ran, i); return nil }); !errors.Is(err, want) {
				t.Errorf("task %d gives %v", i, err)
			}
		}
		if waited := time.Since(began); waited != maxRun || !q.Stalled() || q.Size() != 3 || q.Flush(time.Second) {
			t.Errorf("waited %v, with %d bytes queued", waited, q.Size())
		}
		close(thaw)
		if !q.Flush(time.Second) || q.Stalled() || !slices.Equal(ran, []int{0, 1, 2}) {
			t.Errorf("after the hang, %v ran", ran)
		}
		if err := q.Do(9, func() error { return io.EOF }); !errors.Is(err, io.EOF) || !q.Flush(0) {
			t.Errorf("got %v", err)
		}
	})
}

func TestSlowTasksAheadDoNotAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q Queue
		slow := func() error { time.Sleep(maxRun * 9 / 10); return nil }
		for range 10 {
			_, _ = q.Add(0, slow)
		}
		began := time.Now()
		if err := q.Do(0, slow); !errors.Is(err, ErrStalled) || time.Since(began) != maxAge {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
		q.Flush(time.Minute)
	})
}
