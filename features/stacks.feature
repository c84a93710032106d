Feature: A stopped program says where it was
  With stack_dumps, Python, a Go test binary and a JVM are asked for their threads before they are ended. The model
  reads a few of the user's own frames, and never the dump. Each command makes the file "ready" when its start-up is over.

  Background:
    Given the settings `--stack-dumps`
    And a file "test_stuck.py" with:
      """
      import queue, signal, sys, threading, time
      def ready(): open("ready", "w").close()
      def twice():
          lock = threading.Lock(); lock.acquire(); ready()
          lock.acquire()
      def test_empty():
          ready(); queue.Queue().get()
      def spin():
          end = time.time() + 100; ready()
          while time.time() < end: pass
      def tidy():
          signal.signal(signal.SIGTERM, lambda *_: sys.exit("tidied up")); twice()
      def test_fixture(capfd): test_empty()
      if __name__ == "__main__": globals()[sys.argv[1]]()
      """

  Scenario Outline: Python's file, line and function are given: <command>
    When `<command>` times out long after it is idle
    Then the result has `{"verdict": "blocked"}`
    And the text says `was at test_stuck.py:<frame>`
    And neither the text nor the output has `Fatal Python, most recent call, Abort, threading.py, _pytest`
    And no process is left

    Examples:
      | command                                  | frame                                    |
      | python3 test_stuck.py twice              | 5 in twice, called from test_stuck.py:14 |
      | python3 test_stuck.py test_empty 2>&1 \| cat | 7 in test_empty                      |

    @needs-pytest
    Examples:
      | command                                  | frame                                    |
      | pytest -q                                | 7 in test_empty.                         |
      | pytest -q -k fixture                     | 7 in test_empty, called from test_stuck.py:13 in test_fixture. |
      | pytest -q 2>&1 \| tail -n 5              | 7 in test_empty.                         |

  Scenario: An endless loop is placed too
    When `python3 test_stuck.py spin` times out long after it is ready
    Then the result has `{"verdict": "working"}`
    And the text says `only computing…test_stuck.py:10 in spin…Unless that is an endless loop`

  # A sandbox's own build cache starts empty, and filling it takes longer than a step may.
  @no-sandbox
  Scenario Outline: A Go test's name, file and line are given, though it handles SIGTERM: <command>
    Given a file "stuck_test.go" with:
      """
      package it
      import ("os"; "os/signal"; "sync"; "syscall"; "testing")
      func TestTwice(t *testing.T) {
          signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM); var m sync.Mutex; m.Lock(); os.Create("ready")
          m.Lock()
      }
      """
    And the Go module is built
    When the model stops a job of `ulimit -c unlimited; GOTRACEBACK=<traceback> <command>` once it is idle
    Then the text says `was at stuck_test.go:5 in it.TestTwice. It waited for a mutex.`
    And the result has `{"verdict": "blocked"}`
    And neither the text nor the output has `SIGQUIT, goroutine, runtime.`
    And the check `! ls core*` passes
    And no process is left

    Examples:
      | command       | traceback |
      | go test       | single    |
      | go test ./... | single    |
      | go test       | crash     |

  @needs-javac @no-sandbox
  Scenario: A JVM says where it was, and its shutdown hook still runs
    Given a file "Stuck.java" with:
      """
      public class Stuck {
        public static void main(String[] args) throws Exception {
          Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("tidied up")));
          Object never = new Object();
          synchronized (never) { new java.io.File("ready").createNewFile(); never.wait(100000); }
        }
      }
      """
    When the model stops a job of `java Stuck.java` once it is idle
    Then the text says `was at Stuck.java:5 in Stuck.main.`
    And the result has `{"stdout": "tidied up\n", "stderr": ""}`

  Scenario: A Python that handles SIGTERM gets SIGTERM
    When the model stops a job of `python3 test_stuck.py tidy` once it is idle
    Then the result has `{"stderr": "tidied up\n"}`
    And the text does not say `was at`

  Scenario Outline: A dump is not written into the user's file: <command>
    When the model stops a job of `<command> 2>log` once it is idle
    Then the check `test -e log && ! test -s log` passes

    Examples:
      | command                     |
      | python3 test_stuck.py twice |

    @needs-pytest
    Examples:
      | command                     |
      | pytest -q                   |

  Scenario Outline: The <shell> of <session> neither goes on nor complains, and no core is left: <before>
    Given the settings `--shell <shell>`
    And a session "state" with `<session>`
    When `ulimit -c unlimited; <before>; python3 test_stuck.py twice; echo next; >next` times out long after it is idle
    Then the text says `test_stuck.py:5 in twice`
    And the result has `{"stdout": "<stdout>", "stderr": ""}`
    And the check `! ls core* && ! ls next` passes

    Examples:
      | shell | session              | before                  | stdout   |
      | bash  | {}                   | :                       |          |
      | bash  | {"persistent": true} | :                       |          |
      | dash  | {}                   | :                       |          |
      | dash  | {"persistent": true} | :                       |          |
      | bash  | {}                   | trap 'echo tidied' EXIT | tidied…  |

  Scenario: Stopping a job that was handed back shows where it was
    Given the settings `--on-stall background --stall-time 1`
    When the model runs `python3 test_stuck.py twice`
    Then the text says `Stop the job, which shows where it was`
    When the model stops the job
    Then the text says `test_stuck.py:5 in twice`
    And neither the text nor the output has `Fatal Python, Abort`

  Scenario: Without the setting, no program is asked
    Given the settings `--stack-dumps=false`
    When the model stops a job of `python3 -X faulthandler test_stuck.py twice` once it is idle
    Then the text does not say `was at`
    And the result has `{"stderr": ""}`
