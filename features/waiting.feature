Feature: Fewer turns for jobs
  One call can start a job and wait until it is ready, and one wait can serve all of a session's jobs.

  Scenario: "until" starts a job, and answers when its output matches
    When the model calls shell with `{"command": "echo starting; echo ready; sleep 100", "until": "^ready$"}`
    Then the result has `{"cause": "running", "matched": true, "stdout": "starting\nready\n", "job": "…", "verdict": "…"}`
    And the text says `Running as job {{job}}.`
    And a "sleep" is running

  Scenario: "until" answers when the command ends first
    When the model calls shell with `{"command": "echo port in use; exit 1", "until": "ready"}`
    Then the result has `{"cause": "exited", "exit_code": 1, "matched": false, "stdout": "port in use\n"}`

  Scenario: "until" answers when the command stalls, whatever on_stall says
    When the model calls shell with `{"command": "read answer", "until": "ready"}`
    Then the result has `{"cause": "running", "matched": false, "verdict": "prompt"}`

  Scenario: With "until", the timeout bounds the wait and not the job
    When the model calls shell with `{"command": "cat gate; echo late", "until": "ready", "timeout": 0.2}`
    Then the result has `{"cause": "running", "matched": false}`
    When the gate is opened
    And the model waits for the job
    Then the result has `{"cause": "exited", "stdout": "late\n", "matched": null}`

  Scenario: A call with "until" holds up no persistent session, and its cancel ends the job
    Given a session "state" with `{"persistent": true}`
    And the model starts a call of shell with `{"command": "sleep 100", "until": "ready"}` as "server"
    When the model runs `echo next`
    Then the result has `{"stdout": "next\n"}`
    When the host sends `{"jsonrpc":"2.0","method":"cancel","params":{"id":"server"}}`
    Then the call "server" is answered
    And the call is cancelled
    And no process is left

  Scenario: A bad "until" is refused before anything starts
    When the model calls shell with `{"command": "true", "until": "("}`
    Then the result has `{"argument": "until"}`
    And the helper has started no process

  Scenario: A wait with no job answers for whichever ends, once
    Given the model runs `sleep 100` in the background
    And the model runs `cat gate; echo built` in the background
    When the model starts a call of shell_job with `{"action": "wait"}`
    And the gate is opened
    Then the result has `{"job": "{{job}}", "cause": "exited", "stdout": "built\n"}`
    When the model calls shell_job with `{"action": "wait", "timeout": 0.2}`
    Then the result has `{"job": null, "cause": "running"}`
    And the text says `No job ended within`

  Scenario: A wait with no job gives a job that has already ended unread, and does not wait for nothing
    Given the model runs `cat gate; exit 4` in the background
    And the gate is opened
    And the host waits until no command is running
    When the model calls shell_job with `{"action": "wait"}`
    Then the result has `{"job": "{{job}}", "exit_code": 4}`
    When the model calls shell_job with `{"action": "wait"}`
    Then the text says `nothing to wait for`

  Scenario: A wait with no job can be cancelled, and takes no "until"
    Given the model runs `sleep 100` in the background
    When the model starts a call of shell_job with `{"action": "wait"}`
    And the host cancels the call
    Then the call is cancelled
    And a "sleep" is running
    When the model calls shell_job with `{"action": "wait", "until": "ready"}`
    Then the result has `{"argument": "job"}`

  Scenario: By default a wait sits through a stall, and every reply says how the job stands
    Given the settings `--stall-time 0.1`
    And the model runs `(sort <&0 &); exit 0` in the background
    When the model calls shell_job with `{"action": "wait", "job": "{{job}}", "timeout": 2.5}`
    Then the text says `This wait ended at its timeout`
    When the model reads the job
    Then the result has `{"cause": "running", "exit_code": 0, "verdict": "prompt"}`
    And the text says `Its shell has ended with exit code 0…is waiting for input`

  Scenario: A wait with no job passes over an end that has been told, while another job runs
    Given the model runs `cat gate; exit 4` in the background
    And the gate is opened
    And the model runs `true` until the text says `ended with exit code 4`
    And the model runs `until test -e go; do sleep 0.05; done; echo new` in the background
    When the model starts a call of shell_job with `{"action": "wait"}`
    And the operator has run `touch go`
    Then the result has `{"job": "{{job}}", "exit_code": 0, "stdout": "new\n"}`
