package proc

import (
	"os"
	"strconv"
	"strings"
)

// ShowsMemory says whether Usage can count memory here.
const ShowsMemory = true

// ownShare returns p's memory, with each shared page divided among the processes that have it.
func (p Process) ownShare() int64 {
	_, rest, found := strings.Cut(string(readFile(procPath(p.PID, "smaps_rollup"), 4096)), "\nPss:")
	if !found { // It is gone, or may not be looked into.
		now, _ := p.Again()
		return now.resident()
	}
	kib, _ := strconv.ParseInt(strings.Fields(rest)[0], 10, 64)
	return kib << 10
}

// RankFirstForOOM makes the kernel kill a process, and what it starts, before the agent when memory runs out.
func RankFirstForOOM(pid int) { _ = os.WriteFile(procPath(pid, "oom_score_adj"), []byte("1000"), 0) }
