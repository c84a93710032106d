package watch

import (
	"time"

	"shellhelper/internal/outcome"
)

const (
	// The time between two checks is what a tree would need to reach a limit at these rates, within these bounds.
	fastestGrowth      = 4 << 30 // bytes a second
	fastestForking     = 5000    // processes a second
	minCheck, maxCheck = 10 * time.Millisecond, 250 * time.Millisecond
	// checkCostFactor times the CPU time of one check passes before the next.
	checkCostFactor = 10
)

// guardLimits closes w.Exceeded if the tree goes over its limits on memory or processes.
func (w *Watcher) guardLimits() {
	memory, processes := w.options.MaxMemory, int64(w.options.MaxProcesses)
	for pause := minCheck; ; {
		select {
		case <-w.Tree.Empty:
			return
		case <-time.After(pause):
		}
		use := w.Tree.Usage(memory)
		switch {
		case w.Tree.Released(): // Its keeper may have had another command by the time we looked.
			return
		case memory > 0 && use.Memory > memory:
			w.excess = outcome.Excess{Memory: true, Used: use.Memory, Limit: memory}
		case processes > 0 && use.Processes > processes:
			w.excess = outcome.Excess{Used: use.Processes, Limit: processes}
		default:
			pause = max(checkCostFactor*use.Cost, minCheck,
				min(timeToReach(memory, use.Memory, fastestGrowth), timeToReach(processes, use.Processes, fastestForking)))
			continue
		}
		close(w.Exceeded)
		return
	}
}

// Excess says which limit the tree went over, once Exceeded is closed.
func (w *Watcher) Excess() outcome.Excess { return w.excess }

func timeToReach(limit, used int64, perSecond float64) time.Duration {
	if limit == 0 {
		return maxCheck
	}
	return min(maxCheck, time.Duration(float64(limit-used)/perSecond*float64(time.Second)))
}
