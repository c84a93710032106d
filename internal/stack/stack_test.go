package stack

import (
	"fmt"
	"strings"
	"testing"

	"shellhelper/internal/diagnose"
	"shellhelper/internal/outcome"
)

const pythonDump = `Fatal Python error: Aborted

Thread 0x01 (most recent call first):
  File "/usr/lib/python3.11/queue.py", line 171 in get
  File "/work/app.py", line 4 in worker
  File "/usr/lib/python3.11/threading.py", line 995 in _bootstrap

Thread 0x02 (most recent call first):
  File "/work/app.py", line 4 in worker

Current thread 0x03 (most recent call first):
  File "/work/app.py", line 7 in inner
  File "/elsewhere/lib.py", line 8 in middle
  File "/work/app.py", line 9 in outer
  File "/work/test_app.py", line 10 in test_it
  File "/venv/lib/python3.11/site-packages/_pytest/main.py", line 3 in main
  File "<frozen runpy>", line 88 in _run_code
  File "/venv/bin/pytest", line 8 in <module>
`

const goDump = `SIGQUIT: quit

goroutine 1 [chan receive]:
runtime.gopark(0x0?, 0x0?)
	/go/src/runtime/proc.go:460 +0xce
main.main()
	_testmain.go:46 +0x9b

goroutine 7 [sync.Mutex.Lock]:
sync.(*Mutex).Lock(...)
	/go/src/sync/mutex.go:46
example.test/dep.Wait()
	/home/go/pkg/mod/example.test/dep@v1.0.0/dep.go:3 +0x1
example.test/it.(*Store).Get(0xc000, {0x1, 0x2})
	/work/store.go:12 +0x65
example.test/it.TestGet(0xc000?)
	/work/store_test.go:5 +0x65
created by testing.(*T).Run in goroutine 1
	/go/src/testing/testing.go:1997 +0x465
`

const jvmDump = `Full thread dump OpenJDK 64-Bit Server VM:

"Common-Cleaner" #3 daemon prio=8
   java.lang.Thread.State: TIMED_WAITING (on object monitor)
	at jdk.internal.ref.CleanerImpl.run(java.base@17/CleanerImpl.java:140)

"Signal Dispatcher" #4 daemon prio=9
   java.lang.Thread.State: RUNNABLE

"main" #1 prio=5
   java.lang.Thread.State: WAITING (on object monitor)
	at java.lang.Object.wait(java.base@17/Object.java:338)
	at com.example.App.main(App.java:5)
	at org.junit.Runner.run(Runner.java:9)

"other" #2 prio=5
   java.lang.Thread.State: BLOCKED (on object monitor)
	at com.example.App.lock(App.java:9)
	- waiting to lock <0x01> (a java.lang.Object)

JNI global refs: 6, weak refs: 0
`

const jvmDeadlock = `
Found one Java-level deadlock:
=============================
"other":
  waiting to lock monitor 0x02 (object 0x01, a java.lang.Object),
  which is held by "main"

Java stack information for the threads listed above:
"other":
	at com.example.App.lock(App.java:9)
`

func TestReadKeepsTheUsersFrames(t *testing.T) {
	const python = "[[{app.py 7 inner} {/elsewhere/lib.py 8 middle} {test_app.py 10 test_it}] [{app.py 4 worker}]]"
	trimmed := strings.NewReplacer("/go/src/", "", "/home/go/pkg/mod/", "", "/work/", "example.test/it/").Replace(goDump)
	var crowd string
	for line := range 9 {
		crowd += fmt.Sprintf("\tat App.run(App.java:%d)\n\n", line)
	}
	for name, c := range map[string]struct {
		runtime    Runtime
		dump, want string
	}{
		"Python, main thread first": {Python, pythonDump, python},
		"Python on a terminal":      {Python, strings.ReplaceAll(pythonDump, "\n", "\r\n"), python},
		"Go":                        {GoTest, goDump, "[[{store.go 12 it.(*Store).Get} {store_test.go 5 it.TestGet}]]"},
		"Go with -trimpath": {
			GoTest, trimmed, "[[{example.test/it/store.go 12 it.(*Store).Get} {example.test/it/store_test.go 5 it.TestGet}]]",
		},
		"a JVM's deadlock": {JVM, jvmDump + jvmDeadlock, "[[{App.java 9 com.example.App.lock}] [{App.java 5 com.example.App.main}]]"},
		"many threads":     {JVM, crowd, "[[{App.java 0 App.run}] [{App.java 1 App.run}] [{App.java 2 App.run}]]"},
		"no dump":          {Python, "Traceback:\n  File \"a.py\", line 1, in f\n", "[]"},
	} {
		if got := fmt.Sprint(framesIn(c.runtime, c.dump)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func framesIn(runtime Runtime, dump string) (threads [][]outcome.Frame) {
	stacks, _ := Read(runtime, dump, "/work")
	for _, s := range stacks {
		threads = append(threads, s.Frames)
	}
	return threads
}

func TestReadSaysWhetherThreadsWaitForEachOther(t *testing.T) {
	goIn := func(state string) string { return strings.Replace(goDump, "sync.Mutex.Lock", state, 1) }
	timed := strings.Replace(jvmDump, "State: WAITING", "State: TIMED_WAITING", 1)
	cut, _, _ := strings.Cut(jvmDump, afterJVMThreads)
	for name, c := range map[string]struct {
		runtime Runtime
		dump    string
		want    diagnose.Knot
		awaits  string
	}{
		"a mutex":                  {GoTest, goIn("sync.Mutex.Lock, 2 minutes"), diagnose.Knot{Deadlock: true, AllWait: true}, "a mutex"},
		"a channel":                {GoTest, goIn("chan receive (nil chan)"), diagnose.Knot{AllWait: true}, "a channel's sender"},
		"a read":                   {GoTest, goIn("IO wait"), diagnose.Knot{}, ""},
		"a library sleeps":         {GoTest, goDump + "\ngoroutine 9 [sleep]:\n", diagnose.Knot{}, "a mutex"},
		"a JVM's deadlock":         {JVM, jvmDump + jvmDeadlock, diagnose.Knot{Deadlock: true, AllWait: true}, "a lock"},
		"one beside a timed wait":  {JVM, timed + jvmDeadlock, diagnose.Knot{Deadlock: true}, "a lock"},
		"all of its threads wait":  {JVM, jvmDump, diagnose.Knot{AllWait: true}, "another thread"},
		"one has a time limit":     {JVM, timed, diagnose.Knot{}, ""},
		"some threads are missing": {JVM, cut, diagnose.Knot{}, "another thread"},
	} {
		if stacks, knot := Read(c.runtime, c.dump, "/work"); knot != c.want || stacks[0].Awaits != c.awaits {
			t.Errorf("%s: got %+v and %+v", name, knot, stacks)
		}
	}
}

func TestAJVMDumpEndsOnlyAtItsEnd(t *testing.T) {
	const whole = jvmDump + jvmDeadlock + "\nHeap\n garbage-first heap   total 129024K\n\n"
	for _, dump := range []string{whole, strings.ReplaceAll(whole, "\n", "\r\n")} {
		for size := range len(dump) + 1 {
			if got := EndsJVMDump([]byte(dump[:size])); got != (size == len(dump)) {
				t.Fatalf("got %t for %q", got, dump[:size])
			}
		}
	}
}

func FuzzStack(f *testing.F) {
	for _, dump := range []string{pythonDump, goDump, jvmDump + jvmDeadlock} {
		f.Add(dump)
	}
	f.Fuzz(func(t *testing.T, dump string) {
		for runtime := range formats {
			threads := framesIn(runtime, dump)
			if len(threads) > maxThreads {
				t.Fatalf("there are %d threads", len(threads))
			}
			for _, frames := range threads {
				if len(frames) == 0 || len(frames) > maxFrames {
					t.Fatalf("a thread has %d frames", len(frames))
				}
				for _, frame := range frames {
					if frame.Line < 0 || strings.Contains(frame.File+frame.Function, "\n") {
						t.Fatalf("%#v is not from one line", frame)
					}
				}
			}
		}
	})
}
