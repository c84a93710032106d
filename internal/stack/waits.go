package stack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"shellhelper/internal/diagnose"
)

// goWaits words the states in which a goroutine waits for another.
var goWaits = map[string]string{
	"sync.Mutex.Lock": "a mutex", "sync.RWMutex.Lock": "a mutex", "sync.RWMutex.RLock": "a mutex",
	"sync.WaitGroup.Wait": "a WaitGroup", "semacquire": "a WaitGroup or a lock", "sync.Cond.Wait": "a condition",
	"chan receive": "a channel's sender", "chan send": "a channel's receiver", "select": "a select's channels",
}

// readGo finds a deadlock only where no goroutine of the user's waits for a channel, which a timer could feed.
func readGo(threads []thread, _ string) diagnose.Knot {
	header := regexp.MustCompile(`(?m)^goroutine \d+ [^[\n]*\[([^],(]*)`)
	var states []string
	for i, t := range threads {
		match := header.FindStringSubmatch(t.text)
		if match == nil {
			continue
		}
		state := strings.TrimSpace(match[1])
		threads[i].Awaits = goWaits[state]
		awaitsTests := containsAny(t.text, "\ntesting.(*T).Run(", "\ntesting.(*T).Parallel(")
		if len(t.Frames) > 0 && !awaitsTests || state == "sleep" {
			states = append(states, state)
		}
	}
	some := func(parts ...string) bool {
		return slices.ContainsFunc(states, func(state string) bool { return containsAny(state, parts...) })
	}
	allWait := len(states) > 0 && !slices.ContainsFunc(states, func(state string) bool { return goWaits[state] == "" })
	return diagnose.Knot{AllWait: allWait, Deadlock: allWait && some("Mutex") && !some("chan", "select")}
}

// readJVM puts the threads of a deadlock first. report is what follows the threads, and is empty if the dump was cut.
func readJVM(threads []thread, report string) diagnose.Knot {
	header := regexp.MustCompile(`(?m)^"(.*)" .*\n +java.lang.Thread.State: (\w+).*\n\tat `)
	holders := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^"(.*)":\n  waiting .*\n(?:  in JNI, |  )which is held by "(.*)"`).FindAllStringSubmatch(report, -1) {
		holders[match[1]] = match[2]
	}
	waiting, going := 0, 0
	for i, t := range threads {
		match := header.FindStringSubmatch(t.text)
		switch {
		case match == nil || containsAny(t.text, "Reference$ReferenceHandler.run(", "CleanerImpl.run(") && len(t.Frames) == 0:
			continue // It is the JVM's own.
		case match[2] == "BLOCKED" || holders[match[1]] != "":
			threads[i].Awaits, threads[i].Holder = "a lock", holders[match[1]]
			waiting++
		case match[2] == "WAITING":
			threads[i].Awaits = "another thread"
			waiting++
		default:
			going++
		}
		threads[i].Thread = match[1]
	}
	slices.SortStableFunc(threads, func(a, b thread) int { return cmp.Compare(min(len(b.Holder), 1), min(len(a.Holder), 1)) })
	return diagnose.Knot{Deadlock: len(holders) > 0, AllWait: report != "" && waiting > 0 && going == 0}
}
