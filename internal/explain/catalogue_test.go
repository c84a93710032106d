package explain

import (
	"cmp"
	"strings"
	"time"

	"shellhelper/internal/outcome"
	"shellhelper/schema"
	"shellhelper/validate"
)

// A message is what the model reads in one situation.
type message struct{ situation, text string }

var defaults = Levers{Ceiling: 1800, Jobs: true, JobTime: 14400}

func validator(l Levers) *validate.Validator {
	return validate.New(schema.Options{MaxTimeout: l.Ceiling, AllowUnlimited: l.Unlimited, Jobs: l.Jobs})
}

func process(command, state string, ports ...int) outcome.Process {
	return outcome.Process{PID: 4242, Name: strings.Fields(command)[0], Command: command, State: state, Ports: ports}
}

type (
	facts     = outcome.Outcome
	processes = []outcome.Process
)

var (
	compiler = processes{process("make", "child"), process("cc -c big.c", "computing")}
	server   = processes{process("node server.js", "listening", 3000, 9229)}
	prompt   = processes{process("bash", "child"), process("apt-get install jq", "input")}
	serving  = stuck(outcome.Serving, 0, "node server.js", "3000", "/run/app.sock")
	asking   = stuck(outcome.Prompt, 0, "apt-get install jq")
	watching = stuck(outcome.Watching, 0, "tail -f log")
	deadlock = closed(stuck(outcome.Blocked, outcome.OwnThreads, "pytest -q"))
	peer     = heldBy("postgres", stuck(outcome.Blocked, outcome.Peer, "psql", "127.0.0.1:5432"))
	finished = stuck(outcome.Blocked, outcome.AfterSummary, "jest")
	monitor  = []outcome.Stack{{Program: "java", Thread: "left", Awaits: "a lock", Holder: "right", Frames: frames[0].Frames[:1]}}
	working  = outcome.Diagnosis{Verdict: outcome.Working}
	frames   = []outcome.Stack{{Program: "pytest", Frames: []outcome.Frame{
		{File: "app/pool.py", Line: 12, Function: "take"}, {File: "/" + strings.Repeat("deep/", 30) + "test_pool.py", Line: 7, Function: "test_take"},
	}}}
	short = outcome.Limit{Seconds: 0.5, Source: "default"}
)

func stuck(verdict outcome.Verdict, obstacle outcome.Obstacle, command string, places ...string) outcome.Diagnosis {
	return outcome.Diagnosis{Verdict: verdict, Wait: verdict, Quiet: 12.04, Subject: process(command, ""), Obstacle: obstacle, Places: places}
}

func closed(d outcome.Diagnosis) outcome.Diagnosis {
	d.Closed = true
	return d
}

// despite returns a wait that has an end in sight.
func despite(verdict outcome.Verdict, d outcome.Diagnosis) outcome.Diagnosis {
	d.Verdict = verdict
	return d
}

func heldBy(name string, d outcome.Diagnosis) outcome.Diagnosis {
	d.Other = outcome.Process{PID: 99, Name: name}
	return d
}

func exited(code int, o facts) facts {
	o.Cause, o.ExitCode = outcome.Exited, &code
	return o
}

func stoppedBy(cause outcome.Cause, o facts) facts {
	o.Cause, o.Limit, o.Duration, o.Silent, o.IdleLimit = cause, cmp.Or(o.Limit, short), 42.04, 0.31, 30
	o.Diagnosis.Verdict = cmp.Or(o.Diagnosis.Verdict, outcome.Working)
	return o
}

func call(situation string, o facts, l Levers) message {
	text, _ := Text(o, Call(o, l))
	return message{situation, text}
}

func exits(l Levers) []message {
	clamped := func(asked float64, source string) facts {
		return exited(0, facts{Limit: outcome.Limit{Seconds: l.Ceiling, Requested: &asked, Source: source, Clamped: true}})
	}
	return []message{
		call("success", exited(0, facts{Stdout: outcome.Stream{Head: "\x1b[32mok\x1b[0m\n"}}), l),
		call("a stray carriage return", exited(0, facts{Stdout: outcome.Stream{Head: "version=1.2\r ok\n"}}), l),
		call("success with no output", exited(0, facts{}), l),
		call("failure", exited(2, facts{Stdout: outcome.Stream{Head: "half"}, Stderr: outcome.Stream{Head: "oops"}}), l),
		call("failure with timeout in args", exited(1, facts{Args: []string{"timeout", "120"}}), l),
		call("failure with the command's own timeout flag", exited(124, facts{Args: []string{"--timeout", "120"}}), l),
		call("an earlier stage failed", exited(0, facts{Stages: []int{2, 141, 0}}), l),
		call("HTML entities", exited(127, facts{Command: "a &gt; b", Stderr: outcome.Stream{Head: "gt: command not found"}}), l),
		call("a list as a string", exited(127, facts{Command: `["ls"]`, Stderr: outcome.Stream{Head: "[ls]: command not found"}}), l),
		call("a withheld key", exited(1, facts{Withheld: []string{"XAI_API_KEY"}, Stderr: outcome.Stream{Head: "KeyError: 'XAI_API_KEY'"}}), l),
		call("no terminal", exited(1, facts{Stderr: outcome.Stream{Head: "stdin is not a terminal"}}), l),
		call("a folder that is not there", exited(1, facts{Dir: "/app/web", Stderr: outcome.Stream{Head: "bash: cd: web: No such file or directory"}}), l),
		call("a rebase with no editor", exited(0, facts{Command: "git rebase -i HEAD~4", Stderr: outcome.Stream{Head: "Successfully rebased"}}), l),
		call("status 128+n", exited(139, facts{LikelySignal: "SIGSEGV"}), l),
		call("a signal", facts{Cause: outcome.Signalled, Signal: "SIGKILL"}, l),
		call("a child is left, and jobs are off", exited(0, facts{Processes: server}), l),
		call("a child is left by shellhelper run", exited(0, facts{Processes: server}), Levers{}),
		call("a call was clamped", clamped(100_000, "call"), l),
		call("a session was clamped", clamped(0, "session"), l),
	}
}

func timeouts(l Levers) []message {
	timeout := func(situation string, o facts) message { return call(situation, stoppedBy(outcome.Timeout, o), l) }
	return []message{
		timeout("a slow build", facts{Stdout: outcome.Stream{Head: "step 1\nhalf"}, Processes: compiler}),
		timeout("a peer at work", facts{Diagnosis: despite(outcome.Working, peer)}),
		timeout("a server under a wrapper", facts{Diagnosis: despite(outcome.Sleeping, serving)}),
		timeout("a loop that prints", facts{Diagnosis: outcome.Diagnosis{Repeats: true}}),
		timeout("a pipe that a daemon holds", facts{Diagnosis: outcome.Diagnosis{Holder: outcome.Process{PID: 7, Name: "agent"}}}),
		timeout("a deadlock by its dump", facts{Diagnosis: stuck(outcome.Blocked, outcome.Deadlock, "java App"), Stacks: monitor}),
		timeout("tests that do not exit", facts{Diagnosis: finished}),
		timeout("an editor with no terminal", facts{Diagnosis: stuck(outcome.Blocked, outcome.NoTerminal, "vim f")}),
		timeout("a lock taken twice", facts{Diagnosis: closed(heldBy("flock", stuck(outcome.Blocked, outcome.Lock, "flock f true", "/app/f")))}),
		timeout("a lock whose holder is not seen", facts{Diagnosis: stuck(outcome.Blocked, outcome.Lock, "flock f true", "/app/f")}),
		timeout("a loop", facts{Diagnosis: outcome.Diagnosis{OnlyComputes: true}, Stacks: frames}),
		timeout("a sleep", facts{Diagnosis: outcome.Diagnosis{Verdict: outcome.Sleeping}}),
		timeout("a sleep with a stack", facts{Diagnosis: outcome.Diagnosis{Verdict: outcome.Sleeping}, Stacks: frames}),
		timeout("long idle, with a timer", facts{Diagnosis: outcome.Diagnosis{Verdict: outcome.Sleeping, Quiet: 118, Idles: true}}),
		timeout("a retry loop", facts{Diagnosis: outcome.Diagnosis{Verdict: outcome.Sleeping, Retries: true}}),
		timeout("too little was seen", facts{Diagnosis: outcome.Diagnosis{Verdict: outcome.Unknown}, Processes: processes{process("sudo make", "alive")}}),
		timeout("a port at one look", facts{Diagnosis: outcome.Diagnosis{Verdict: outcome.Unknown}, Processes: server}),
		timeout("a server", facts{Processes: server, Diagnosis: serving}),
		timeout("a watcher", facts{Diagnosis: watching}),
		timeout("a prompt", facts{Processes: prompt, Diagnosis: asking}),
		timeout("a deadlock", facts{Diagnosis: deadlock, Stacks: frames}),
		timeout("a lock", facts{Diagnosis: heldBy("cargo", stuck(outcome.Blocked, outcome.Lock, strings.Repeat("cargo build ", 9), strings.Repeat("/long", 30)+"/.lock"))}),
		timeout("a peer", facts{Diagnosis: stuck(outcome.Blocked, outcome.Peer, "curl localhost", "127.0.0.1:80")}),
		timeout("a full pipe", facts{Diagnosis: closed(heldBy("python3", stuck(outcome.Blocked, outcome.FullPipe, "seq 1000000")))}),
		timeout("an empty pipe", facts{Diagnosis: heldBy("tmux", stuck(outcome.Blocked, outcome.EmptyPipe, "sort p", "/app/p"))}),
		timeout("a pipe with one end", facts{Diagnosis: stuck(outcome.Blocked, outcome.LonePipe, "sort p", "/app/p")}),
		timeout("a wait for a signal", facts{Diagnosis: stuck(outcome.Blocked, outcome.Signal, "python3 app.py")}),
		timeout("a wait for nothing", facts{Diagnosis: stuck(outcome.Blocked, outcome.Nothing, "sleep infinity")}),
		timeout("a stopped process", facts{Diagnosis: stuck(outcome.Blocked, outcome.Suspended, "vim")}),
		timeout("only parents were seen", facts{Processes: compiler[:1]}),
		timeout("many processes", facts{Processes: processes{
			process("a", "sleeping"), process("b", "stopped"), process("c", "lock"), process("d", "output"), process("e", "disk"),
			process(strings.Repeat("long ", 20), "waiting"), process("g", "alive"),
		}}),
		timeout("timeout in the command", facts{Command: "timeout 120 make"}),
		timeout("little budget is left", facts{Limit: outcome.Limit{Seconds: 0.5, Source: "session"}, BudgetLeft: 0.8}),
		timeout("SIGKILL was needed", facts{Ending: outcome.Ending{Forced: true}}),
		timeout("SIGKILL was not enough", facts{Ending: outcome.Ending{Forced: true, Stuck: true, Survivors: processes{process("sync", "alive")}}}),
		timeout("the clean-up did not report back", facts{Ending: outcome.Ending{Stuck: true}}),
		timeout("there is no subreaper", facts{Untraced: true}),
		timeout("the shell was still starting", facts{NotReached: true}),
	}
}

// deadEnds are the stops that no larger timeout would have prevented.
func deadEnds(l Levers) []message {
	ceiling := outcome.Limit{Seconds: l.Ceiling, Source: "call"}
	longDefault := l
	longDefault.LongDefault = true
	const wrapped = "timeout 99999 make"
	return []message{
		call("at the ceiling", stoppedBy(outcome.Timeout, facts{Limit: ceiling, Processes: compiler}), l),
		call("at the ceiling, with timeout in the command", stoppedBy(outcome.Timeout, facts{Limit: ceiling, Command: wrapped}), l),
		call("at the ceiling, with little budget left", stoppedBy(outcome.Timeout, facts{Limit: ceiling, BudgetLeft: 20}), l),
		call("at the ceiling, under a longer default", stoppedBy(outcome.Timeout, facts{Limit: ceiling}), longDefault),
		call("a default over the ceiling", stoppedBy(outcome.Timeout, facts{Limit: outcome.Limit{Seconds: 90_000, Source: "default"}}), l),
		call("a server at the ceiling", stoppedBy(outcome.Timeout, facts{Limit: ceiling, Diagnosis: serving}), l),
		call("idle", stoppedBy(outcome.Idle, facts{Command: wrapped, Processes: compiler}), l),
		call("idle at a prompt", stoppedBy(outcome.Idle, facts{Diagnosis: asking}), l),
		call("the budget ran out", stoppedBy(outcome.Budget, facts{Command: wrapped, Processes: server}), l),
		call("cancelled", stoppedBy(outcome.Cancelled, facts{}), l),
		call("crashed", stoppedBy(outcome.Crashed, facts{}), l),
		call("too much memory", stoppedBy(outcome.Resource, facts{Excess: outcome.Excess{Memory: true, Used: 600 << 20, Limit: 512 << 20}}), l),
		call("too many processes", stoppedBy(outcome.Resource, facts{Excess: outcome.Excess{Used: 130, Limit: 100}}), l),
	}
}

func note(situation string, notes ...string) message { return message{situation, Notes(notes)} }

func failures(l Levers) []message {
	l.MaxConcurrent, l.Writable = 256, []string{"/app", "/tmp"}
	denied := func(situation string, kind outcome.DenialKind) message {
		return call(situation, exited(1, facts{Denial: outcome.Denial{Kind: kind, Path: "/home/me/x"}}), l)
	}
	notStarted := func(situation string, fault outcome.Fault, reason string) message {
		return message{situation, NotStarted(outcome.StartError{Fault: fault, Reason: reason}, "/mnt/data", "zsh", l)}
	}
	quit := exited(1, facts{Stderr: outcome.Stream{Head: "env.sh: line 3: nvm: not found\n"}})
	return []message{
		notStarted("no such folder", outcome.BadFolder, "no such file or directory"),
		notStarted("a mount hangs", outcome.NoAnswer, ""),
		notStarted("no such shell", outcome.BadShell, "executable file not found in $PATH"),
		notStarted("too many variables", outcome.TooLarge, ""),
		notStarted("a shortage", outcome.Shortage, "cannot open a pipe: too many open files"),
		{"a shortage with nothing else running", NotStarted(outcome.StartError{Fault: outcome.Shortage, Reason: "out of memory", Alone: true}, "", "", l)},
		notStarted("a system that lacks something", outcome.Unsupported, "cannot start a keeper process: /proc is not mounted here"),
		notStarted("too many at once", outcome.TooMany, ""),
		{"the shell quit early", WithOutput(quit, ShellQuit(quit))},
		{"the budget is spent", BudgetSpent},
		{"a host cannot wait for the queue", StillQueued},
		{"the call ahead was answered by the clock", HeldBack},
		{"the helper is stopping", Stopping},
		{"no such session", UnknownSession},
		{"a bug", Bug("index out of range")},
		note("cancelled while queued", CancelledEarly),
		{"a persistent session's folder is gone", FolderLost("/app/build", "no such file or directory", "/app")},
		note("a call waited for its turn", Queued(4*time.Second)...),
		call("too many children are left", exited(0, facts{Processes: server, TooManyLeftovers: true}), l),
		note("a persistent session's state is not kept", StateNotKept(stoppedBy(outcome.Timeout, facts{}), "/app"),
			StateNotKept(exited(0, facts{}), "/app"), StateNotKept(exited(0, facts{StateTooLarge: true}), "/app")),
		note("a variable is too large", TooLargeToExport([]string{"DATA"})...),
		{"a state is rolled back", NotStartedRolledBack},
		denied("the sandbox denied a write", outcome.ReadOnlyPath),
		denied("the sandbox hid a file", outcome.HiddenPath),
		denied("the sandbox denied a socket", outcome.OutsideSocket),
		denied("the sandbox denied a signal", outcome.OutsideProcess),
		denied("the network is loopback", outcome.OnlyLoopback),
		denied("there is no network", outcome.NoNetwork),
		call("a hook was changed", exited(0, facts{GitChanges: []string{"/app/.git/hooks/pre-commit"}}), l),
		{"not approved", NotApproved("Pushing is for people.")},
		{"the folder moved before the approval", FolderMoved},
		{"the audit log is broken", NotLogged},
	}
}

func jobs(l Levers) []message {
	if !l.Jobs {
		return nil
	}
	const id = "job-00c0de"
	running := facts{
		Cause: outcome.Running, Job: id, Command: "npm run dev", Duration: 3, Limit: outcome.Limit{Seconds: l.JobTime}, JobTime: l.JobTime,
	}
	done := exited(0, running)
	running.Diagnosis = working
	with := func(d outcome.Diagnosis, terminal, stalled bool) facts {
		o := running
		if o.Diagnosis, o.Terminal = d, terminal; stalled {
			o.Handback = outcome.AtStall
		}
		return o
	}
	dumpable, daemon := deadlock, with(serving, false, false)
	dumpable.CanDump, daemon.ExitCode = true, new(2)
	jvm, rust, keys := closed(stuck(outcome.Blocked, outcome.Deadlock, "java App")), stuck(outcome.Blocked, outcome.Deadlock, "app-1f"), asking
	jvm.Stacks, rust.Threads, keys.Timed = monitor, []string{"tests::double_l"}, true
	resting := running
	resting.Processes, resting.Diagnosis.Quiet = processes{process("make", "child"), process("sleep 2", "sleeping")}, 1.24
	busy, overdue, pressed, killed, crashed := running, running, running, running, exited(139, running)
	busy.Processes, pressed.BudgetLeft = server, 20
	early := running
	early.Handback, early.KeepsLimit, early.Limit, early.JobTime = outcome.AtAnswerTime, true, short, short.Seconds
	overdue.Handback, overdue.Limit = outcome.AtLimit, short
	killed.Cause, killed.Signal, crashed.LikelySignal = outcome.Signalled, "SIGHUP", "SIGSEGV"
	return []message{
		call("a job number", exited(1, facts{Command: "kill %1", Stderr: outcome.Stream{Head: "kill: %1: no such job"}}), l),
		call("started", running, l),
		call("started with little budget left", pressed, l),
		call("a timeout made a job", overdue, l),
		call("a timeout made a job of a loop", facts{
			Cause: outcome.Running, Job: id, Handback: outcome.AtLimit, Limit: short, JobTime: l.Ceiling,
			Diagnosis: outcome.Diagnosis{Verdict: outcome.Working, OnlyComputes: true},
		}, l),
		call("a host cannot wait", early, l),
		note("such a job reaches its call's deadline", Job(stoppedBy(outcome.Timeout, early), l)...),
		call("a child is left", exited(0, busy), l),
		note("a wait ran out", append(Job(busy, l), NoMatch, WaitOver(30, outcome.Working))...),
		call("a server is handed back", with(serving, false, true), l),
		call("a watcher is handed back", with(watching, false, true), l),
		call("a prompt is handed back", with(asking, true, true), l),
		call("a deadlock is handed back", with(dumpable, false, true), l),
		call("a JVM's deadlock is handed back", with(jvm, false, true), l),
		call("a test's thread is named", with(rust, false, true), l),
		call("a wait for a peer is handed back", with(peer, false, true), l),
		call("tests that do not exit are handed back", with(finished, false, true), l),
		call("a build that reads keys is handed back", with(keys, true, true), l),
		note("a job is stopped by a signal", Job(with(stuck(outcome.Blocked, outcome.Suspended, "make"), false, false), l)...),
		note("a job rests between two steps", Job(resting, l)...),
		note("a job's peer is at work", Job(with(despite(outcome.Working, peer), false, false), l)...),
		note("a job reads its input", append(Job(with(asking, false, false), l), WaitOver(30, outcome.Prompt))...),
		note("a job is blocked", Job(with(deadlock, false, false), l)...),
		note("too little is seen of a job", Job(with(outcome.Diagnosis{Verdict: outcome.Unknown}, false, false), l)...),
		note("a failed build has left a daemon", Job(daemon, l)...),
		note("a wait for any job", NoJobRuns, NoJobEnded(30), WaitCancelled),
		note("exited", Job(done, l)...),
		note("what its shell left has failed", Job(exited(2, facts{Job: id, OfChildren: true}), l)...),
		note("the end of what its shell left was not seen", Job(facts{Job: id, Cause: outcome.Exited, OfChildren: true}, l)...),
		call("what a background call left has failed at once", exited(2, facts{OfChildren: true}), l),
		call("a terminal's hang-up ended a child", exited(0, facts{Ending: outcome.Ending{HungUp: processes{process("sleep", "alive")}}}), l),
		note("status 128+n", Job(crashed, l)...),
		note("a signal", Job(killed, l)...),
		note("at its limit", Job(stoppedBy(outcome.Timeout, running), l)...),
		note("the budget ran out", Job(stoppedBy(outcome.Budget, running), l)...),
		note("crashed", Job(stoppedBy(outcome.Crashed, running), l)...),
		note("stopped", Job(stoppedBy(outcome.Cancelled, facts{Job: id, Signal: "SIGKILL", Ending: outcome.Ending{Forced: true}}), l)...),
		note("news in a later result", JobNews([]facts{done}, 3)...),
		note("a list", JobList([]facts{running, busy, done, {Read: true}})...),
		note("Ctrl-C", Job(facts{Job: id, Cause: outcome.Signalled, Signal: "SIGINT", GotKeys: true}, l)...),
		note("a terminal that has had keys", Job(facts{Job: id, Cause: outcome.Running, GotKeys: true, Diagnosis: asking}, l)...),
		note("screens", newScreen, sameScreen, WantsReturn),
		note("a key spelled out", InputSlip(`\u0003`)...),
		note("a job's state is not kept", StateNotKept(running, "/app")),
		note("an empty list", JobList(nil)...),
		{"no such job", UnknownJob("1234", []facts{running}, false)},
		{"no such job, under keep_jobs", UnknownJob("1234", nil, true)},
		{"no input to write to", NoInput(id, Levers{})},
		{"a line too long for a terminal", LineTooLong(4095)},
		note("a short write", ShortWrite(65536, 100_000)),
	}
}

// refuse sends arguments to the tool that they are meant for.
func refuse(v *validate.Validator, arguments string) *validate.Refusal {
	if strings.Contains(arguments, `"action"`) {
		_, refusal := v.Job([]byte(arguments))
		return refusal
	}
	_, refusal := v.Shell([]byte(arguments))
	return refusal
}

// refusals have the refused arguments as their situation. Each has one fault.
func refusals(l Levers) (all []message) {
	const ls, wait = `{"command": "ls", `, `{"action": "wait", "job": "j", `
	v := validator(l)
	for _, arguments := range []string{
		ls + `"timeout": -1}`, ls + `"timeout": "soon"}`, ls + `"timeout": "120"}`, ls + `"timeout": 86401}`,
		ls + `"timeout": 180000}`, ls + `"timeout": 1e999999999}`, ls + `"timeout_ms": 5000}`, ls + `"timeoutMinutes": 5000}`,
		`{}`, `{"cmd": "ls"}`, `{"cmd": ["ls"]}`, `{"command": " "}`, `{"command": ["ls", "-l"]}`, `{"command": "a\u0000"}`,
		ls + `"shell": "bash"}`, ls + `"workdir": "src"}`, ls + `"run_in_background": true}`, ls + `"tty": 1}`,
		ls + `"args": "-l"}`, ls + `"cwd": 1}`, ls + `"cwd": "\u0000"}`, `{"command": "ls;", "args": ["-l"]}`,
		`{"args": ["a"], "command": "` + strings.Repeat("(", 5000) + `"}`,
		`{"args": ["a"], "command": "` + strings.Repeat("x", 70_000) + `"}`,
		`{"command": "` + strings.Repeat("x", 1<<20+1) + `"}`, ls + `"args": [` + strings.Repeat("1,", 100_000) + `1]}`,
		ls + `"timeout": NaN}`, `{"command": "ls"} {}`, ls + `"command": "pwd"}`, `"ls"`, `["ls"]`, `{"command": "\ud800"}`,
		`{"action": null}`, `{"action": "kill"}`, `{"action": "read"}`, `{"action": "read", "id": "j"}`,
		`{"action": "write", "job": "j"}`, `{"action": "read", "job": "j", "until": "y"}`,
		wait + `"input": "y"}`, wait + `"until": "(?=y)"}`, wait + `"until": "(0123456789ab){1000}"}`,
		wait + `"until": "` + strings.Repeat("y", 1001) + `"}`, wait + `"timeout": 100000}`,
		`{"action": "write", "job": "j", "input": "` + strings.Repeat("y", 1<<20+1) + `"}`,
	} {
		all = append(all, message{arguments, refuse(v, arguments).Message})
	}
	return all
}
