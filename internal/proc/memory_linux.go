package proc

import (
	"os"
	"strconv"
	"strings"
)

// ShowsMemory says whether Usage can count memory here.
const ShowsMemory = true

// ownShare returns p's memory, with each shared page divided among the processes that have it. Pages of
// files on a disk do not count, since the kernel takes them back whenever it needs room.
func (p Process) ownShare() int64 {
	// The second source serves for a process that may not be looked into.
	for _, source := range [][3]string{{"smaps_rollup", "Pss_Anon", "Pss_Shmem"}, {"status", "RssAnon", "RssShmem"}} {
		text := string(readFile(procPath(p.PID, source[0]), 8192))
		if own, found := bytesOf(source[1], text); found {
			shared, _ := bytesOf(source[2], text)
			return own + shared
		}
	}
	now, _ := p.Again() // It is gone, or the system does not tell the kinds of page apart.
	return now.resident()
}

func bytesOf(field, text string) (int64, bool) {
	_, rest, found := strings.Cut(text, "\n"+field+":")
	number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	kib, _ := strconv.ParseInt(number, 10, 64)
	return kib << 10, found
}

// RankFirstForOOM makes the kernel kill a process, and what it starts, before the agent when memory runs out.
func RankFirstForOOM(pid int) { _ = os.WriteFile(procPath(pid, "oom_score_adj"), []byte("1000"), 0) }
