Feature: The audit log
  With audit_log, the operator gets one JSON line for each thing that the model did or tried.

  Background:
    Given the settings `--audit-log audit.jsonl`

  Scenario: Sessions, refusals and commands are recorded, with their limits and outcomes
    Given the settings `--max-timeout 600 --over-max clamp`
    And a session "audited" with `{"budget": 900}`
    When the model calls shell with `{"command": "true", "timeout": -1}`
    And the model calls shell with `{"command": "exit 3", "timeout": 9000, "description": "try it"}`
    And the model calls shell with `{"command": "true", "cwd": "nowhere"}`
    And `sleep 100` times out while "sleep" is in the state "sleeping"
    And the host closes the session
    Then the file "audit.jsonl" has these lines, in order:
      """
      {"version": 1, "time": "…Z", "helper": "…", "event": "session_start", "session": "{{audited}}", "budget": 900}
      {"event": "refusal", "session": "{{audited}}", "tool": "shell", "argument": "timeout"}
      {"event": "command_start", "call": 1, "command": "exit 3", "description": "try it", "cwd": "{{work}}"}
      {"event": "command_end", "call": 1, "cause": "exited", "exit_code": 3, "duration": "…", "timeout_requested": 9000, "timeout": 600, "timeout_source": "call", "timeout_clamped": true}
      {"event": "command_end", "call": 2, "cause": "not_started"}
      {"event": "command_end", "cause": "timeout", "killed": [{"name": "sleep", "pid": "…"}]}
      {"event": "session_end", "session": "{{audited}}", "cause": "closed"}
      """
    And the check `test $(stat -L -c %a audit.jsonl) = 600` passes

  Scenario: A call to a session that is not open is recorded
    When the host calls "shell" with `{"session": "gone", "arguments": {"command": "ls"}}`
    Then the file "audit.jsonl" has these lines, in order:
      """
      {"event": "refusal", "tool": "shell", "argument": "session"}
      """

  Scenario: A job's input and end are recorded
    When the model runs `head -n 1` in the background
    And the model writes `hello\n` to the job
    And the model waits for the job
    Then the file "audit.jsonl" has these lines, in order:
      """
      {"event": "command_end", "cause": "running", "job": "{{job}}"}
      {"event": "job_input", "job": "{{job}}", "input": "hello\n"}
      {"event": "job_end", "job": "{{job}}", "cause": "exited", "exit_code": 0}
      """

  Scenario: No value of a variable is recorded
    Given a session "secretive" with `{"env": {"TOKEN": "hunter2"}}`
    When `echo $TOKEN; sh -c 'sleep 100; :' $TOKEN` times out while "sleep" is in the state "sleeping"
    Then the check `grep -q TOKEN audit.jsonl && ! grep -q hunter2 audit.jsonl` passes

  Scenario: Lines stay whole when several helpers share the file
    When the operator runs `for i in 1 2 3 4 5 6; do shellhelper run --audit-log audit.jsonl ': {{20000 times x}}' & done; wait`
    Then the check `test $(wc -l <audit.jsonl) = 12` passes
    And the file "audit.jsonl" has these lines, in order:
      """
      {"event": "command_start"}
      {"event": "command_end"}
      """

  @no-sandbox
  Scenario Outline: The log follows its path: <change>
    When the model runs `<change>`
    Then the file "audit.jsonl" has these lines, in order:
      """
      {"event": "command_end", "call": 1}
      """
    And the check `test $(stat -L -c %a audit.jsonl) = 600` passes

    Examples:
      | change                                            |
      | rm audit.jsonl                                    |
      | mv audit.jsonl old                                |
      | mv audit.jsonl old; umask 077; touch audit.jsonl  |

  @no-sandbox
  Scenario: While the path cannot be opened, lines go to the renamed file
    When the model runs `mv audit.jsonl old; mkdir audit.jsonl`
    Then the check `grep -q command_end old` passes
    And soon the check `grep -q 'it must be a file' ../log` passes

  @no-sandbox
  Scenario: A torn line that an earlier helper left stays, and spoils no other
    Given the operator has run `printf '{"torn' >audit.jsonl`
    When the model runs `true`
    Then the check `head -n 1 audit.jsonl | grep -qx '{"torn' && sed 1d audit.jsonl >rest` passes
    And the file "rest" has these lines, in order:
      """
      {"event": "command_start"}
      {"event": "command_end"}
      """

  Scenario: Complaints that nobody reads hold up no call or exit
    Given the helper is started as `mkfifo unread; exec shellhelper serve 2<>unread`
    And the settings `--audit-log /dev/full --audit-failure continue`
    When the model starts `` 1500 times
    Then 1500 calls are answered with `{"argument": "command"}`
    When the model runs `echo hi`
    Then the result has `{"stdout": "hi\n"}`
    When the host closes the helper's stdin
    Then the helper exits with 0
