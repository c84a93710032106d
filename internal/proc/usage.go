package proc

import (
	"os"
	"time"
)

// A Usage is what a tree holds at one moment.
type Usage struct {
	Processes, Memory int64
	Cost              time.Duration // the CPU time that it took to find out
}

// Usage first adds up resident memory, which is cheap and counts a shared page once for each
// process. Only if that is over exactAbove, which may be 0 for never, does it count each page once,
// and leave out those of files on a disk.
func (s *Scope) Usage(exactAbove int64) (u Usage) {
	u.Cost = cpuTimeOf(func() {
		var members []Process
		s.Walk(func(p Process) bool {
			members, u.Memory = append(members, p), u.Memory+p.resident()
			return true
		})
		if u.Processes = int64(len(members)); exactAbove == 0 || u.Memory <= exactAbove {
			return
		}
		u.Memory = 0
		for _, p := range members {
			u.Memory += p.ownShare()
		}
	})
	return u
}

func (p Process) resident() int64 { return int64(p.pages) * int64(os.Getpagesize()) }
