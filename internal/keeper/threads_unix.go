//go:build unix

package keeper

import (
	"runtime"
	"sync"
)

// ReserveThreads leaves the Go runtime with count idle threads, which it never gives back. It
// would crash if it needed a new one after commands had used up the limit on processes.
func ReserveThreads(count int) {
	var locked, unlocked sync.WaitGroup
	locked.Add(count)
	for range count {
		unlocked.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	unlocked.Wait()
}
