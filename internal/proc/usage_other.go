//go:build !linux

package proc

import "time"

// ShowsMemory says whether Usage can count memory here.
const ShowsMemory = false

func (Process) ownShare() int64 { return 0 }

// RankFirstForOOM has nothing to do here.
func RankFirstForOOM(int) {}

func cpuTimeOf(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}
