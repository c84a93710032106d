Feature: Services that outlive the helper
  Under keep_jobs, a clean close leaves jobs running until max_job_time. The death of the host still leaves nothing.

  Background:
    Given the settings `--keep-jobs --audit-log audit.jsonl`

  Scenario Outline: After <close>, a job goes on with its input open and its output read
    Given a session "harness"
    And the model runs `cat gate; seq 200000 && { read -t 0.1; test $? -gt 128; } && touch finished` in the background
    And a "cat" is running
    When <close>
    And the host closes the helper's stdin
    Then the helper exits with 0
    When the gate is opened
    Then the file "finished" appears
    And the file "audit.jsonl" has these lines, in order:
      """
      {"event": "job_kept", "job": "{{job}}"}
      """

    Examples:
      | close                       |
      | the host calls "close"      |
      | the host calls "info"       |
      | the host closes the session |

  Scenario: A child left running goes on too, until max_job_time
    Given the settings `--max-job-time 4 --jobs=false`
    And the model runs `setsid sleep 100 &`
    When the host calls "close"
    Then the helper exits with 0
    And a "sleep" is running
    And soon no process is left

  Scenario: The close of a session ends its waits and calls, and not its jobs
    Given a session "harness"
    And the model runs `cat gate` in the background
    And the model starts a call of shell_job with `{"action": "wait", "job": "{{job}}"}` as "wait"
    And the model starts `sleep 100`
    And a "sleep" is running
    When the host closes the session
    Then the call "wait" is answered
    And 0 "sleep" are running
    And a "cat" is running

  Scenario Outline: When <death>, nothing is left, even of a closed session
    Given a session "harness"
    And the model runs `sleep 100` in the background
    And the host closes the session
    When <death>
    Then soon no process is left

    Examples:
      | death                               |
      | the helper gets SIGTERM             |
      | the helper gets SIGKILL             |
      | the host closes the helper's stdout |

  Scenario: Over MCP, the end of stdin is a clean close
    Given an MCP client has connected
    And the host calls "tools/call" with `{"name": "shell", "arguments": {"command": "cat gate; touch finished", "background": true}}`
    And the host sends `{"jsonrpc":"2.0","id":"long","method":"tools/call","params":{"name":"shell","arguments":{"command":"sleep 100"}}}`
    And a "sleep" is running
    When the host closes the helper's stdin
    Then the helper exits with 0
    And 0 "sleep" are running
    When the gate is opened
    Then the file "finished" appears
