Feature: A verdict says how sure it is
  Only a wait that nothing but the command itself could end is told that waiting will not help. Such a wait, a server
  that has printed its address and a watcher that has settled come back at once. Whatever has an end in sight is waited for.

  Background:
    Given the settings `--on-stall background`
    And a file "do.py" with:
      """
      import asyncio, http.server, multiprocessing, os, queue, signal, socket, subprocess, sys, threading, time
      class Slow(http.server.BaseHTTPRequestHandler):
          def do_GET(self): time.sleep(3); self.wfile.write(b"x")
      def serve():
          server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Slow)
          threading.Thread(target=server.serve_forever, daemon=True).start()
          print("on port", server.server_port)
          return server.server_address
      def poll():
          for _ in range(200): time.sleep(0.5)
      def ask(address, family=socket.AF_INET):
          client = socket.socket(family); client.connect(address); client.send(b"GET / HTTP/1.0\r\n\r\n"); client.recv(1)
      def compute(seconds):
          end = time.time() + seconds
          while time.time() < end: pass
      def answer_slowly():
          server = socket.socket(socket.AF_UNIX); server.bind("socket"); server.listen(); print("listening")
          peer, _ = server.accept(); peer.recv(99); compute(4); peer.send(b"x")
      if __name__ == "__main__": exec(sys.argv[1])
      """

  Scenario Outline: A closed wait does not take stall_time: <command>
    Given the settings `--stall-time 1000`
    When the model runs `<command>`
    Then the result has `{"cause": "running", "verdict": "blocked"}`
    And the text says `<words>…Waiting will not help`

    Examples:
      | command                                                                | words              |
      | python3 do.py 'queue.Queue().get()' \| cat                             | as in a deadlock   |
      | python3 do.py 'asyncio.run(asyncio.Event().wait())'                    | as in a deadlock   |
      | python3 do.py 'multiprocessing.get_context("fork").Queue().get()'      | waits to read a pipe |
      | python3 do.py 'subprocess.Popen(["seq", "999999"], stdout=-1).wait()'  | which is full      |
      | flock f flock f true                                                   | held by "flock"    |

  Scenario: A server that has printed its address does not take stall_time, though it polls as a reloader does
    Given the settings `--stall-time 1000`
    When the model runs `python3 do.py 'serve(); poll()'`
    Then the result has `{"cause": "running", "verdict": "serving"}`
    And the text says `If it should end by itself, wait for the job`

  Scenario: A watcher that has settled does not take stall_time, also after a rerun
    Given the settings `--stall-time 1000`
    When the model runs `: >log; tail -f log`
    Then the result has `{"cause": "running", "verdict": "watching"}`
    When the check `echo more >>log` passes
    And the model calls shell_job with `{"action": "wait", "job": "{{job}}", "until": "more"}`
    And the model waits for the job
    Then the result has `{"cause": "running", "verdict": "watching"}`

  Scenario: A wait with a pattern and a timeout of its own is not ended by a watcher at rest
    When the model calls shell with `{"command": ": >log; tail -f log", "background": true}`
    And the model calls shell_job with `{"action": "wait", "job": "{{job}}", "until": "more", "timeout": 4}`
    Then the text says `This wait ended at its timeout of 4 s`
    When the check `echo more >>log` passes
    And the model calls shell_job with `{"action": "wait", "job": "{{job}}", "until": "more", "timeout": 30}`
    Then the result has `{"matched": true}`
    And the text does not say `It is working`

  Scenario: Such a wait is ended by a prompt
    When the model calls shell with `{"command": "sleep 0.5; read -r name", "background": true}`
    And the model calls shell_job with `{"action": "wait", "job": "{{job}}", "until": "more", "timeout": 1000}`
    Then the result has `{"matched": false, "verdict": "prompt"}`

  Scenario Outline: A command is waited for while <an end is in sight>
    Given the settings `--stall-time 0.5`
    When the model runs `<command>; echo finished`
    Then the result has `{"cause": "exited", "stdout": "…finished\n"}`

    Examples:
      | an end is in sight             | command                                                                              |
      | a timeout stands above it      | : >log; timeout 3 tail -f log                                                        |
      | an alarm is set                | python3 do.py 'signal.signal(14, lambda *_: sys.exit()); signal.alarm(3); queue.Queue().get()' |
      | its own server has a request   | python3 do.py 'ask(serve())'                                                         |
      | it sleeps beside its server    | python3 do.py 'serve(); t = threading.Thread(target=time.sleep, args=[5]); t.start(); t.join(4)' |
      | a socket has a time limit      | python3 do.py 'a, b = socket.socketpair(); a.setsockopt(1, socket.SO_RCVTIMEO, (3).to_bytes(16, "little")); a.recv(1)' |
      | a pool's fork server is idle   | python3 do.py 'multiprocessing.get_context("forkserver").Pool(1).map(time.sleep, [3])' |

  Scenario Outline: A command is waited for while its <outsider> works
    Given the settings `--stall-time 2`
    And the model calls shell with `{"command": "<holder>", "until": "listening|locked"}`
    When the model runs `<command>; echo finished`
    Then the result has `{"cause": "exited", "stdout": "finished\n"}`

    Examples:
      | outsider      | holder                                                  | command                                       |
      | local peer    | python3 do.py 'answer_slowly()'                         | python3 do.py 'ask("socket", socket.AF_UNIX)' |
      | lock's holder | flock f python3 do.py 'os.system(sys.argv[2]); compute(4)' 'echo locked' | flock f true                 |

  Scenario: A holder's sleep is waited out, if it is about to end
    Given the settings `--stall-time 1.5`
    And the model calls shell with `{"command": "flock f sh -c 'echo locked; sleep 5'", "until": "locked"}`
    When the model runs `flock f true; echo finished`
    Then the result has `{"cause": "exited", "stdout": "finished\n"}`

  Scenario: A process that was left in the background and holds a pipeline open is named
    When the model calls shell with `{"command": "(sleep 0.1; sleep 100 &) | cat", "timeout": 3}`
    Then the text says `a pipe that only "sleep" (pid…left in the background, holds open…start it with its output redirected`

  Scenario Outline: A wait is not closed if <outsider> could end it
    Given the settings `--stall-time 2`
    When the model runs `<command>`
    Then the result has `{"cause": "running", "verdict": "blocked"}`
    And the text says `It may yet go on, so wait`

    Examples:
      | outsider         | command                                                                     |
      | a signal         | python3 do.py 'signal.signal(signal.SIGUSR1, print); queue.Queue().get()'   |
      | an awaited signal | python3 do.py 'signal.sigwait([signal.SIGUSR1])'                           |
      | a file's sharer  | python3 do.py 'import ctypes, mmap; f = open("f", "wb+"); f.truncate(64); s = (ctypes.c_char * 64).from_buffer(mmap.mmap(f.fileno(), 64)); c = ctypes.CDLL(None); c.sem_init(s, 1, 0); c.sem_wait(s)' |

  Scenario: Tests that have printed their summary and do not exit are called so
    Given the settings `--stall-time 1`
    When the model runs `python3 do.py 'threading.Thread(target=poll).start(); time.sleep(0.3); print("=== 3 passed in 0.31s ===")'`
    Then the text says `has printed the summary of its tests, and does not exit`

  Scenario: A thread that waits for a mutex is named, though a test runner's timer is set
    Given the settings `--stall-time 1000`
    And a file "twice.c" with:
      """
      #define _GNU_SOURCE
      #include <pthread.h>
      #include <time.h>
      pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
      void *test(void *none) { pthread_setname_np(pthread_self(), "double_lock"); pthread_mutex_lock(&m); pthread_mutex_lock(&m); return none; }
      int main(void) { pthread_t t; pthread_create(&t, 0, test, 0); pthread_timedjoin_np(t, 0, &(struct timespec){time(0) + 100}); }
      """
    When the model runs `cc -pthread twice.c && ./a.out`
    Then the text says `is in a deadlock, in thread "double_lock"`

  Scenario: A program that reads keys from its own output is told of a terminal
    Given the settings `--stall-time 1000`
    When the model runs `python3 do.py 'import select; select.select([2], [], [])'`
    Then the text says `waits for keys, and has no terminal…"tty": true`

  # The sandbox of these scenarios cannot write to /tmp, where a JVM opens its socket.
  @needs-javac @no-sandbox
  Scenario: A JVM says that it is deadlocked, prints nothing of that, and lives
    Given the settings `--stall-time 1000`
    And a file "Knot.java" with:
      """
      public class Knot {
        static java.util.concurrent.Phaser both = new java.util.concurrent.Phaser(2);
        static void take(Object first, Object second) { synchronized (first) { both.arriveAndAwaitAdvance(); synchronized (second) {} } }
        public static void main(String[] args) { new Thread(() -> take("a", "b"), "other").start(); take("b", "a"); }
      }
      """
    When the model runs `java Knot.java | cat`
    Then the result has `{"cause": "running", "verdict": "blocked", "stdout": ""}`
    And the text says `is in a deadlock. Waiting will not help…in thread "main", was at Knot.java:3…a lock that "other" held`
