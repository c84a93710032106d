package run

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

// guardLimits closes r.exceeded if the tree goes over the plan's limits on memory or processes.
func (r *Run) guardLimits() {
	memory, processes := r.Plan.MaxMemory, int64(r.Plan.MaxProcesses)
	for pause := minCheck; ; {
		select {
		case <-r.tree.Empty:
			return
		case <-time.After(pause):
		}
		use := r.tree.Usage(memory)
		switch {
		case r.tree.Released(): // Its keeper may have had another command by the time we looked.
			return
		case memory > 0 && use.Memory > memory:
			r.excess = outcome.Excess{Memory: true, Used: use.Memory, Limit: memory}
		case processes > 0 && use.Processes > processes:
			r.excess = outcome.Excess{Used: use.Processes, Limit: processes}
		default:
			pause = max(checkCostFactor*use.Cost, minCheck,
				min(timeToReach(memory, use.Memory, fastestGrowth), timeToReach(processes, use.Processes, fastestForking)))
			continue
		}
		close(r.exceeded)
		return
	}
}

func timeToReach(limit, used int64, perSecond float64) time.Duration {
	if limit == 0 {
		return maxCheck
	}
	return min(maxCheck, time.Duration(float64(limit-used)/perSecond*float64(time.Second)))
}
