Feature: Background jobs
  A job is a command that goes on after its call. The model works with it through the shell_job tool.

  Scenario: A dev server is started, used and stopped
    Given the operator has run `echo welcome >index.html`
    When the model runs `python3 -m http.server 0 --bind 127.0.0.1` in the background
    Then the result has `{"cause": "running", "job": "…", "exit_code": null, "timeout": 14400}`
    When the model waits for the job to print `port \d+ `
    And the `port (\d+) ` in the text is remembered as "port"
    And the model runs `python3 -c 'import urllib.request as r; print(r.urlopen("http://127.0.0.1:{{port}}").read())'`
    Then the text says `welcome`
    When the model stops the job
    Then the call succeeds
    And the result has `{"cause": "cancelled", "stderr": "…GET / …"}`
    And no process is left
    When the operator runs `python3 -c 'import socket; socket.create_server(("127.0.0.1", {{port}}))'`
    Then the result has `{"exit_code": 0}`

  Scenario: A command that fails straight away gives its result, and no job
    When `echo broken; exit 3` ends while its background call is watching
    Then the result has `{"stdout": "broken\n", "exit_code": 3, "job": null}`

  Scenario: A command that succeeds straight away gives its result, and a job that can still be asked
    When `echo done` ends while its background call is watching
    Then the result has `{"stdout": "done\n", "exit_code": 0, "job": "…"}`
    When the model waits for the job
    Then the result has `{"stdout": "", "exit_code": 0, "cause": "exited"}`

  Scenario: A job runs until its whole tree is gone
    When the model runs `echo early; (cat gate; echo late) &` in the background
    Then the result has `{"cause": "running", "stdout": ""}`
    When the gate is opened
    And the model waits for the job
    Then the result has `{"cause": "exited", "exit_code": 0, "stdout": "early\nlate\n"}`

  Scenario: Children that a call leaves running become a job, and the text names them
    When the model runs `setsid sleep 100 & echo started`
    Then the result has `{"stdout": "started\n", "exit_code": 0, "job": "…"}`
    And the text says `Still running: `
    When the model stops the job
    Then no process is left

  Scenario: With on_timeout = background, a command that reaches its deadline goes on, and no work is lost
    Given the settings `--on-timeout background`
    When the model calls shell with `{"command": "cat gate; echo built", "timeout": 0.3}`
    Then the call succeeds
    And the result has `{"cause": "running", "suggested_timeout": null}`
    And the text says `Not finished after 0.3 s…not stopped`
    When the gate is opened
    And the model makes the call of shell_job that the text proposes
    Then the result has `{"stdout": "built\n", "exit_code": 0}`

  Scenario: Each action gives the output that no earlier reply gave
    Given the model runs `echo one; cat gate; echo two; sleep 100` in the background
    When the model waits for the job to print `^one$`
    Then the result has `{"stdout": "one\n", "cause": "running"}`
    When the model reads the job
    Then the result has `{"stdout": ""}`
    When the gate is opened
    And a "sleep" is running
    And the model reads the job
    Then the result has `{"stdout": "two\n"}`

  Scenario: A wait ends at its own timeout, and the job goes on
    Given the model runs `sleep 100` in the background
    When the model calls shell_job with `{"action": "wait", "job": "{{job}}", "until": "ready", "timeout": 0.2}`
    Then the call succeeds
    And the result has `{"cause": "running"}`
    And the text says `did not match…ended at its timeout of 0.2 s, and the job goes on`
    And a "sleep" is running

  Scenario: A wait for a line ends when the job does
    Given the settings `--default-timeout 0`
    And the model runs `cat gate; echo failed; exit 1` in the background
    When the model starts a call of shell_job with `{"action": "wait", "job": "{{job}}", "until": "ready"}`
    And the gate is opened
    Then the result has `{"stdout": "failed\n", "exit_code": 1}`
    And the text says `did not match`

  Scenario: A cancelled wait leaves the job and its output
    Given the model runs `echo kept; sleep 100` in the background
    And a "sleep" is running
    When the host sends `{"jsonrpc":"2.0","id":"wait","method":"shell_job","params":{"arguments":{"action":"write","job":"{{job}}","input":"x","until":"never"}}}`
    And the model runs `true`
    And the host sends `{"jsonrpc":"2.0","method":"cancel","params":{"id":"wait"}}`
    Then the call "wait" is answered
    And the call is cancelled
    When the model reads the job
    Then the result has `{"stdout": "kept\n", "cause": "running"}`

  Scenario Outline: "until" finds a line <where>
    Given the model runs `<command>; sleep 100` in the background
    And a "sleep" is running
    When the model waits for the job to print `^Server ready$`
    Then the result has `{"cause": "running"}`

    Examples:
      | where                       | command                                    |
      | on stderr                   | echo Server ready >&2                      |
      | in colour                   | printf 'Server \033[32mready\033[0m\\n'    |
      | in the part that is cut out | seq 100000; echo Server ready; seq 100000  |

  Scenario: A job's output can be streamed during an action
    Given the model runs `read name; echo hello $name; sleep 100` in the background
    When the host sends `{"jsonrpc":"2.0","id":"live","method":"shell_job","params":{"stream":true,"arguments":{"action":"write","job":"{{job}}","input":"you\n","until":"never"}}}`
    Then the host is notified of "output" with `{"id": "live", "data": "hello you\n"}`

  Scenario: The model writes to a job, and a final Ctrl-D closes its input
    Given the model runs `sort` in the background
    When the model writes `b\n` to the job
    Then the result has `{"cause": "running", "stdout": ""}`
    When the model calls shell_job with `{"action": "write", "job": "{{job}}", "input": "a\n\u0004", "timeout": 100}`
    Then the result has `{"stdout": "a\nb\n"}`
    When the model writes `c\n` to the job
    Then the call is refused
    And the text says `has ended or has no open input`

  Scenario: A write with no "until" returns once the job has answered
    Given the model runs `cat` in the background
    When the model calls shell_job with `{"action": "write", "job": "{{job}}", "input": "ping\n", "timeout": 100}`
    Then the result has `{"stdout": "ping\n", "cause": "running"}`

  Scenario: A write to a job that does not read returns on time, even behind another
    Given the model runs `head -c 1 >/dev/null; sleep 100` in the background
    When the model starts a call of shell_job with `{"action": "write", "job": "{{job}}", "input": "{{1048576 times x}}", "timeout": 100}` as "stuck"
    And a "sleep" is running
    And the model calls shell_job with `{"action": "write", "job": "{{job}}", "input": "y", "timeout": 0.2}`
    Then the text says `took only the first 0 of 1 bytes`
    When the host sends `{"jsonrpc":"2.0","method":"cancel","params":{"id":"stuck"}}`
    Then the call "stuck" is answered
    And the call is cancelled

  Scenario: Children that a call left running have no input
    Given the model runs `sleep 100 &`
    When the model writes `hello\n` to the job
    Then the call is refused
    And the text says `start it with "background": true`

  Scenario: List shows each job, and an unknown job gets that list
    Given the model runs `cat gate; exit 4` in the background
    And the gate is opened
    And the model waits for the job
    And the model runs `sleep 100` in the background
    When the model calls shell_job with `{"action": "list"}`
    Then the result has `{"jobs": [{"cause": "exited", "exit_code": 4}, {"job": "{{job}}", "command": "sleep 100", "cause": "running"}]}`
    When the model calls shell_job with `{"action": "read", "job": "job-7"}`
    Then the call is refused
    And the text says `There is no job "job-7"…{{job}}`

  Scenario Outline: The arguments of shell_job are validated: <arguments>
    When the model calls shell_job with `<arguments>`
    Then the call is refused
    And the result has `{"argument": "<at fault>"}`

    Examples:
      | arguments                                     | at fault |
      | {"action": "kill", "job": "j"}                | action   |
      | {"action": "read"}                            | job      |
      | {"action": "write", "job": "j"}               | input    |
      | {"action": "wait", "job": "j", "until": "("}  | until    |
      | {"action": "wait", "job": "j", "timeout": -1} | timeout  |
      | {"action": "read", "job_id": "j"}             | job_id   |

  Scenario: A job belongs to its session, and ends with it
    Given a session "owner"
    And the model runs `sleep 100` in the background
    And a session "stranger"
    When the model calls shell_job with `{"action": "list"}`
    Then the result has `{"jobs": []}`
    When the model stops the job
    Then the call is refused
    When the host closes the session
    Then a "sleep" is running
    When the host turns to the session "owner"
    And the host closes the session
    Then no process is left

  Scenario Outline: A job ends at its limit: <limit>
    Given the settings `<settings>`
    When the model calls shell with `{"command": "sleep 100", "background": true, "timeout": <timeout>}`
    And the model waits for the job
    Then the call succeeds
    And the result has `{"cause": "timeout", "timeout": 3}`
    And no process is left

    Examples:
      | limit              | settings           | timeout |
      | its call's timeout | --max-job-time 900 | 3       |
      | max_job_time       | --max-job-time 3   | null    |

  Scenario: The default timeout and the idle limit do not apply to a job
    Given the settings `--default-timeout 0.1 --idle-timeout 0.1`
    When the model runs `sleep 1` in the background
    And the model calls shell_job with `{"action": "wait", "job": "{{job}}", "timeout": 100}`
    Then the result has `{"cause": "exited", "exit_code": 0}`

  Scenario: The news of a job that left no output proposes no read
    Given the model runs `cat gate` in the background
    When the gate is opened
    And the model runs `true` until the text says `ended with exit code 0`
    Then the text does not say `"read"`

  Scenario: The next result says once that a job has ended, and its last output waits to be read
    Given the model runs `cat gate; echo last words; exit 4` in the background
    And the gate is opened
    When the model runs `true` until the text says `ended with exit code 4`
    And the model runs `true`
    Then the text does not say `ended`
    When the model reads the job
    Then the result has `{"stdout": "last words\n", "exit_code": 4}`

  Scenario: A session keeps 64 ended jobs, and says when it forgets unread ones
    Given the model runs `cat gate` in the background
    And the model calls shell 65 times with `{"command": "cat gate &"}`
    And 66 "cat" are running
    When the gate is opened
    And the model runs `true` until the text says `were forgotten`
    And the host waits until no command is running
    And the model calls shell_job with `{"action": "list"}`
    Then the result lists at most 64 jobs

  @memory @heavy
  Scenario: A chatty job that nobody reads never blocks, and takes flat memory and bounded disk
    Given the settings `--max-spill 100000`
    When the model runs `head -c 536870912 /dev/zero; touch printed; sleep 100` in the background
    And the file "printed" appears
    And the model reads the job
    Then the result has `{"stdout_bytes": 536870912, "dropped_bytes": 536838144}`
    And the text says `stdout is binary, so its 536870912 bytes are not shown in full`
    And the check `test $(cat $TMPDIR/*/* | wc -c) = 100000` passes
    And the helper and its keepers have stayed under 40 MiB

  Scenario: With jobs off, nothing offers them, and leftovers are only reported
    Given the settings `--jobs=false`
    When the host calls "schema"
    Then the text does not say `job`
    And the text does not say `background`
    And the text does not say `tty`
    When the model runs `true` in the background
    Then the call is refused
    When the model calls shell_job with `{"action": "list"}`
    Then the call is refused
    When the model runs `sleep 100 &`
    Then the result has `{"exit_code": 0, "job": null}`
    And the text says `Still running`
    But the text does not say `job`

  Scenario: The shell definition stays small
    When the host calls "schema"
    Then the first tool is under 1500 characters of JSON
