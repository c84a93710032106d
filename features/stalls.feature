Feature: A stuck command comes back early, and alive
  Under on_stall = "background" nothing waits out a server, a watcher, a deadlock or a prompt. The call is answered
  with a job, and nothing is killed. The default timeout here is far beyond the suite's patience.

  Background:
    Given the settings `--on-stall background --stall-time 1`

  Scenario Outline: A command that is <verdict> is handed back as a job: <command>
    When the model runs `echo begun; <command>`
    Then the call succeeds
    And the result has `{"cause": "running", "verdict": "<verdict>", "stdout": "begun\n…", "job": "…", "suggested_timeout": null}`
    And the text says `not stopped…<words>`
    When the model stops the job
    Then the result has `{"cause": "cancelled", "verdict": "<verdict>"}`
    And no process is left

    Examples:
      | command                                               | verdict  | words                          |
      | python3 -m http.server 0 --bind 127.0.0.1             | serving  | is a server listening on port  |
      | : >log; tail -f log                                   | watching | watches for files to change    |
      | cat gate                                              | blocked  | /work/gate", whose other end   |

  Scenario Outline: A command that is <what> is waited for
    When the model runs `<command>; echo finished`
    Then the result has `{"cause": "exited", "stdout": "…finished\n", "verdict": null}`

    Examples:
      | what     | command                                                     |
      | sleeping | sleep 3                                                     |
      | working  | timeout 3 sha256sum /dev/zero & cat gate & wait -n; kill %2 |

  Scenario: A wait on something outside is offered the wait first
    When the model runs `cat gate`
    Then the text says `It may yet go on, so wait: call shell_job with {"action": "wait", "job": "{{job}}"}`
    But the text does not say `will not`

  Scenario: A prompt is handed back without waiting for stall_time, and can be answered
    Given the settings `--stall-time 1000`
    When the model calls shell with `{"command": "read -p 'Name? ' name; echo hello $name", "tty": true}`
    Then the result has `{"cause": "running", "verdict": "prompt", "stdout": "Name? "}`
    And the text says `{"action": "write", "job": "{{job}}"`
    When the model writes `you\n` to the job and waits for `hello you`
    Then the result has `{"matched": true}`

  Scenario: A wait returns at a stall once, and then really waits
    Given the model runs `cat gate; echo built` in the background
    When the model waits for the job
    Then the result has `{"cause": "running", "verdict": "blocked"}`
    When the model calls shell_job with `{"action": "wait", "job": "{{job}}", "timeout": 2.5}`
    Then the text says `This wait ended at its timeout`
    When the model starts a call of shell_job with `{"action": "wait", "job": "{{job}}"}`
    And the gate is opened
    Then the result has `{"cause": "exited", "stdout": "built\n"}`

  Scenario: A wait returns at each new prompt
    Given the model runs `read a; echo one; read b; sleep 100` in the background
    When the model waits for the job
    Then the result has `{"verdict": "prompt", "stdout": ""}`
    And the text says `A final \u0004 closes its input`
    When the model writes `a\n` to the job and waits for `never`
    Then the result has `{"verdict": "prompt", "stdout": "one\n", "matched": false}`

  Scenario: A wait returns when a build has failed and left only a daemon
    Given the model runs `sleep 0.5; (setsid sleep 100 &); exit 2` in the background
    When the model waits for the job
    Then the result has `{"cause": "running", "exit_code": 2}`
    And the text says `Its shell has ended with exit code 2`
    When the model calls shell_job with `{"action": "wait", "job": "{{job}}", "timeout": 1.5}`
    Then the text says `Its shell has ended with exit code 2…This wait ended at its timeout`

  Scenario: A wait for any job returns at a stall too
    Given the model runs `sleep 100` in the background
    And the model runs `cat gate` in the background
    When the model calls shell_job with `{"action": "wait"}`
    Then the result has `{"job": "{{job}}", "verdict": "blocked"}`

  Scenario: A stalled command frees its persistent session's queue, and its changes are dropped if another command runs first
    Given a session "state" with `{"persistent": true}`
    When the model runs `export COLOUR=red; cat gate`
    And the model runs `echo "[$COLOUR]"`
    Then the result has `{"stdout": "[]\n"}`

  Scenario Outline: With <settings>, a stuck command runs until its timeout
    Given the settings `<settings>`
    When the model calls shell with `{"command": "cat gate", "timeout": 3}`
    Then the call is stopped
    And the result has `{"cause": "timeout", "suggested_timeout": 60}`

    Examples:
      | settings        |
      | --on-stall wait |
      | --jobs=false    |
