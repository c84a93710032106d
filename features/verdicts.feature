Feature: A timeout says whether the command was slow or stuck
  More time helps only a slow command. So a timeout gives a verdict, names the cause and leads with the move that
  fits. Each command here makes the file "ready" when its start-up is over.

  Background:
    Given a file "do.py" with:
      """
      import asyncio, ctypes, getpass, os, pdb, queue, socket, subprocess, sys, threading, time
      def listen(): return socket.create_server(("127.0.0.1", 0))
      def ready(): open("ready", "w").close()
      def repeat(step):
          ready()
          for _ in range(200): step(); time.sleep(0.5)
      def append():
          with open("log", "a") as log: log.write("x")
      def download():
          with listen() as server:
              if os.fork() == 0:
                  peer, _ = server.accept()
                  while peer.send(b"x"): time.sleep(0.5)
              client = socket.create_connection(server.getsockname())
          ready()
          while client.recv(1): pass
      async def serve_and_append():
          await asyncio.start_server(print, "127.0.0.1", 0)
          ready()
          for _ in range(200): append(); await asyncio.sleep(0.5)
      exec(sys.argv[1])
      """

  Scenario Outline: A command that <does> is working
    When `<command>` times out long after it is ready
    Then the result has `{"verdict": "working", "suggested_timeout": "…"}`
    And the text says `<words>…retry with a larger timeout`
    But the text does not say `is a server`

    Examples:
      | does                            | command                                                     | words                |
      | holds a port and prints         | python3 do.py 's = listen(); repeat(print)'                 | It was working       |
      | writes a file in silence        | python3 do.py 's = listen(); repeat(append)'                | It was working       |
      | writes a file from a loop       | python3 do.py 'asyncio.run(serve_and_append())'             | It was working       |
      | feeds sort slowly               | python3 do.py 'repeat(print)' \| sort                       | It was working       |
      | downloads a trickle into memory | python3 do.py 'download()'                                  | It was working       |
      | computes beside a stuck member  | cat gate & >ready; timeout 100 sha256sum /dev/zero          | It was               |
      | retries in a loop               | >ready; until test -e never; do sleep 0.5; done             | like a retry loop    |
      | fails in a loop                 | >ready; until ls never; do sleep 0.3; done                  | the same lines again and again |

  Scenario Outline: A command that waits for a set time is sleeping: <command>
    When `<command>` times out long after it is idle
    Then the result has `{"verdict": "sleeping"}`
    And the text says `sleeping…retry with a larger timeout`

    Examples:
      | command                                                              |
      | python3 do.py 'ready(); time.sleep(200)'                             |
      | python3 do.py 's = listen(); ready(); time.sleep(200)'               |
      | python3 do.py 'ready(); threading.Event().wait(200)'                 |
      | cat gate & >ready; sleep 100 \| tail                                 |

    @needs-node
    Examples:
      | command                                                              |
      | node -e 'setTimeout(() => {}, 170000); fs.writeFileSync("ready", "")' |

  Scenario Outline: A command is <verdict>, and the cause is named: <command>
    Given a file "package.json" with:
      """
      {"scripts": {"dev": "node -e 'http.createServer().listen(0, \"127.0.0.1\", () => fs.writeFileSync(\"ready\", \"\"))'"}}
      """
    And a file "t.js" with:
      """
      require("fs").writeFileSync("ready", "")
      """
    When `<command>` times out long after it is idle
    Then the result has `{"verdict": "<verdict>", "suggested_timeout": "…"}`
    And the text says `<words>…Only if it would go on by itself, retry with a larger timeout argument: "timeout": {{suggested_timeout}}`
    And the text is under 700 characters

    Examples:
      | verdict  | command                                                                    | words                                      |
      | blocked  | python3 do.py 'l = threading.Lock(); l.acquire(); ready(); l.acquire()'    | as in a deadlock                           |
      | blocked  | python3 do.py 'ready(); queue.Queue().get()'                               | as in a deadlock                           |
      | blocked  | python3 do.py 'p = subprocess.Popen("yes", stdout=-1); ready(); p.wait()'  | which is full: "python3" (pid              |
      | blocked  | >ready; sleep infinity                                                     | for nothing but a signal                   |
      | blocked  | >ready; kill -STOP $$                                                      | was stopped by a signal                    |
      | watching | : >log; >ready; tail -f log                                                | a flag that makes it run once              |
      | serving  | rm -f s; python3 do.py 's = socket.socket(1); s.bind("s"); s.listen(); ready(); s.accept()' | listening on "s"                   |

    @needs-node
    Examples:
      | verdict  | command                                                                    | words                                      |
      | watching | node --watch t.js                                                          | a flag that makes it run once              |

    @needs-npm
    Examples:
      | verdict  | command                                                                    | words                                      |
      | serving  | npm run --silent --no-update-notifier dev                                  | listening on port …"background": true      |

  Scenario Outline: A pipe that anyone could open is named, and more time comes first: <command>
    When `<command>` times out long after it is idle
    Then the result has `{"verdict": "blocked"}`
    And the text says `<words>…To wait longer, retry with a larger timeout…If that wait should not last`
    But the text does not say `will not help`

    Examples:
      | command                                 | words                                        |
      | >ready; sort gate                       | /work/gate", whose other end nobody has open |
      | exec 5<>gate; >ready; sort gate 5>&-; : | /work/gate", whose other end "bash" (pid     |

  Scenario: A lock's file is named, with its holder outside the command
    Given the model runs `exec 5>f; flock 5; exec python3 do.py 'print("pid", os.getpid()); time.sleep(100)' >pid` in the background
    And the model runs `grep -s '^pid [0-9]' pid; :` until the text says `pid `
    And the `pid (\d+)` in the text is remembered as "holder"
    When `exec 6<f; >ready; flock 6` times out long after it is idle
    Then the result has `{"verdict": "blocked"}`
    And the text says `waits for a lock on "{{work}}/f", held by "python3" (pid {{holder}})…To wait longer…end the holder`

  Scenario: A peer that never answers is named
    Given the model runs `python3 do.py 's = listen(); print("port", s.getsockname()[1]); time.sleep(100)' >port` in the background
    And the model runs `grep -s '^port [0-9]' port; :` until the text says `port `
    And the `port (\d+)` in the text is remembered as "port"
    When `python3 do.py 'c = socket.create_connection(("127.0.0.1", {{port}})); ready(); c.recv(1)'` times out long after it is idle
    Then the result has `{"verdict": "blocked"}`
    And the text says `waits for an answer from 127.0.0.1:{{port}}, which is "python3" (pid `

  Scenario Outline: A command that reads its terminal is at a prompt: <command>
    When `<command>` times out on a terminal long after it is idle
    Then the result has `{"verdict": "prompt"}`
    And the text says `is waiting for input…write to it with shell_job`

    Examples:
      | command                                                                                        |
      | python3 do.py 'ready(); input()'                                                               |
      | python3 do.py 'ready(); getpass.getpass()'                                                     |
      | python3 do.py 'ready(); pdb.set_trace(); print()'                                              |

    @needs-node
    Examples:
      | command                                                                                        |
      | node -e 'readline.createInterface(process.stdin).question("?", String); fs.writeFileSync("ready", "")' |

  Scenario: A job that reads its input is told how to close that
    Given the settings `--on-stall background`
    And the model runs `sort` in the background
    When the model waits for the job
    Then the result has `{"verdict": "prompt"}`
    And the text says `A final \u0004 closes its input`

  Scenario: Every reply about a failed build that left a daemon gives the shell's exit code
    Given the settings `--on-stall background --stall-time 1000`
    And the model runs `cat gate; (setsid sleep 100 &); exit 2` in the background
    When the gate is opened
    And the model waits for the job
    Then the result has `{"cause": "running", "exit_code": 2}`
    When the model reads the job
    Then the result has `{"cause": "running", "exit_code": 2}`
    And the text says `exit code 2`

  @root
  @needs-unshare
  Scenario Outline: A deadlock that cannot be seen is unknown, with hidepid=<level>
    Given the helper has its own mounts, after `mount -t proc -o hidepid=<level> proc /proc`
    And the helper runs as a user who is not root
    And the settings `--on-stall background --stall-time 1`
    When `python3 do.py 'ctypes.CDLL(None).prctl(4, 0); ready(); queue.Queue().get()' | cat` times out long after it is idle
    Then the result has `{"verdict": "unknown"}`
    And the text says `could not be seen…If it needs more time, retry`

    Examples:
      | level |
      | 0     |
      | 1     |
      | 2     |

  @root
  Scenario: An ordinary user gets a verdict
    Given the helper runs as a user who is not root
    When `python3 do.py 'ready(); queue.Queue().get()'` times out long after it is idle
    Then the result has `{"verdict": "blocked"}`

  @root @no-sandbox
  @needs-unshare
  Scenario: Where a thread's system call cannot be read, the verdict is unknown
    Given the helper has its own mounts, after `true`
    When `mount --bind /dev/null /proc/$$/task/$$/syscall; >ready; read <gate` times out long after it is idle
    Then the result has `{"verdict": "unknown"}`
