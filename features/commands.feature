Feature: What a command gets
  A command runs as it was written, in a place where nothing waits for a person.

  Scenario: The shell is bash
    When the model runs `source /dev/null && echo {a,b}`
    Then the result has `{"stdout": "a b\n"}`

  Scenario Outline: Nothing waits for a person: <command>
    Given the helper is started as `EDITOR=vi VISUAL=vi GIT_EDITOR=vi PAGER=less GIT_PAGER=less exec shellhelper serve`
    And the operator has run `git init -q . && git config user.name A && git config user.email a@example.invalid`
    When the model runs `<command>`
    Then the result has `{"cause": "exited", "exit_code": <status>}`

    Examples:
      | command                        | status |
      | cat                            | 0      |
      | read x </dev/tty               | 1      |
      | git commit --allow-empty       | 1      |
      | test $PAGER$GIT_PAGER = catcat | 0      |

  Scenario: A fetch that wants a password ends at once, even on a terminal
    Given a file "private.py" with:
      """
      from http.server import BaseHTTPRequestHandler, HTTPServer
      class Private(BaseHTTPRequestHandler):
          def do_GET(self):
              self.send_response(401)
              self.send_header("WWW-Authenticate", "Basic")
              self.end_headers()
      server = HTTPServer(("127.0.0.1", 0), Private)
      print("port", server.server_port)
      server.serve_forever()
      """
    And the helper is started as `GIT_TERMINAL_PROMPT=1 exec shellhelper serve`
    And the model runs `python3 private.py` in the background
    And the model waits for the job to print `port \d+\n`
    And the `port (\d+)` in the text is remembered as "port"
    When the model calls shell with `{"command": "git init -q . && git fetch http://127.0.0.1:{{port}}/x", "tty": true}`
    Then the result has `{"exit_code": 128, "stdout": "…terminal prompts disabled…"}`

  Scenario: Credential helpers and ssh settings are left alone
    Given the helper is started as `GIT_ASKPASS=ask GIT_SSH_COMMAND=myssh SSH_AUTH_SOCK=agent exec shellhelper serve`
    When the model runs `echo $GIT_ASKPASS $GIT_SSH_COMMAND $SSH_AUTH_SOCK`
    Then the result has `{"stdout": "ask myssh agent\n"}`

  Scenario: Python is unbuffered
    When `python3 -c 'import time; print(1); time.sleep(100)'` times out while "python3" is in the state "sleeping"
    Then the result has `{"stdout": "1\n"}`

  Scenario: Model providers' keys are withheld, and other variables pass
    Given the helper is started as `OPENAI_API_KEY=secret GH_TOKEN=token exec shellhelper serve`
    When the model runs `echo "[$OPENAI_API_KEY][$GH_TOKEN]"; grep -c secret /proc/$PPID/environ`
    Then the result has `{"stdout": "[][token]\n0\n"}`

  Scenario: The operator chooses what is withheld
    Given the helper is started as `A_TOKEN=a GH_TOKEN=gh exec shellhelper serve`
    And the settings `--env-deny '*_TOKEN' --env-allow GH_TOKEN`
    When the model runs `echo "[$A_TOKEN][$GH_TOKEN]"`
    Then the result has `{"stdout": "[][gh]\n"}`

  Scenario: Signals are as the system sets them, whatever the helper inherited
    Given a file "deaf.py" with:
      """
      import os, signal, sys
      for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
          signal.signal(number, signal.SIG_IGN)
      signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
      os.execvp(sys.argv[1], sys.argv[1:])
      """
    And the helper is started as `exec python3 deaf.py shellhelper serve`
    When the model runs `grep -E 'Sig(Blk|Ign)' /proc/self/status`
    Then the result has `{"stdout": "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n"}`

  Scenario Outline: Under <shell>, only descriptors 0 to 2 are open, and stdin is /dev/null
    Given the helper is started as `exec 7</dev/null; exec shellhelper serve --shell <shell>`
    When the model runs `ls /proc/$$/fd; readlink /proc/$$/fd/0`
    Then the result has `{"stdout": "0\n1\n2\n/dev/null\n"}`

    Examples:
      | shell |
      | bash  |
      | dash  |

  @needs-pgrep
  Scenario Outline: Under <shell>, the command's text is in no argv
    Given the settings `--shell <shell>`
    When the model runs `pgrep -fc {{work}}/some-unique-word`
    Then the result has `{"stdout": "0\n"}`

    Examples:
      | shell |
      | bash  |
      | dash  |

  Scenario Outline: Under <shell>, a command runs byte for byte
    Given the settings `--shell <shell>`
    When the model calls shell with `{"command": "printf %s '\u0001\u007f\u0001\u0001\r\\n é\u0081\u0088!' \"\u0001'\u007f\" \u0001 a\\\nb"}`
    Then the result has `{"stdout": "\u0001\u007f\u0001\u0001\r\\n é\u0081\u0088!\u0001'\u007f\u0001ab"}`

    Examples:
      | shell |
      | bash  |
      | dash  |

  Scenario Outline: Under <shell>, a heredoc of <size> as the last line runs
    Given the settings `--shell <shell>`
    When the model calls shell with `{"command": "cat >copy <<'END'\n{{<pieces> times '$x\\\u0001\u007f\n}}END"}`
    Then the result has `{"exit_code": 0, "stderr": ""}`
    And the check `python3 -c 'assert open("copy").read() == "\x27$x\\\1\177\n" * <pieces>'` passes

    Examples:
      | shell | size   | pieces |
      | bash  | 200 KB | 28600  |
      | bash  | 1 MiB  | 149793 |
      | dash  | 1 MiB  | 149793 |

  Scenario: The longest command is 1 MiB
    When the model runs `echo ok #{{1048567 times x}}`
    Then the result has `{"stdout": "ok\n"}`
    When the model runs `echo ok #{{1048568 times x}}`
    Then the call is refused

  @no-sandbox
  Scenario: A helper whose folder is gone still runs commands
    Given the helper is started as `mkdir gone; cd gone; rmdir ../gone; exec shellhelper serve`
    When the model runs `echo hi`
    Then the result has `{"stdout": "hi\n"}`

  Scenario: A helper whose binary is gone still runs commands
    Given the helper is started as `cp "$(command -v shellhelper)" . && exec ./shellhelper serve`
    And the host calls "info"
    And the operator has run `rm shellhelper`
    When the model runs `echo hi`
    Then the result has `{"stdout": "hi\n"}`

  Scenario Outline: A shell that is <what> is named
    Given the operator has run `echo junk >junk; chmod +x junk`
    And the settings `--shell <shell>`
    When the model runs `true`
    Then the call cannot start
    And the text says `The shell "…" cannot be run: <reason>`

    Examples:
      | what       | shell   | reason                    |
      | missing    | no-such | executable file not found |
      | no program | ./junk  | exec format error         |

  Scenario: A call fails alone when the helper runs out of descriptors
    Given the helper is started as `ulimit -n 40; exec shellhelper serve`
    When the model runs `sleep 100` in the background until a call fails
    Then the call cannot start
    And the text says `too many open files`
    When the model stops the job
    And the model runs `echo next`
    Then the result has `{"stdout": "next\n"}`
