Feature: Under another framework's tool
  A host whose model has another tool definition says so in "levers". A host that cannot wait sets answer_within.

  Scenario: Advice and refusals use the model's own argument and unit
    Given a session "sdk" with `{"levers": {"timeout": "timeout_ms", "unit": "ms", "jobs": false}}`
    When the model calls shell with `{"command": "sleep 100", "timeout": 0.06}`
    Then the text says `Timed out after 60 ms…"timeout_ms": 60000 (milliseconds; the ceiling is 1800000)`
    And the result has `{"suggested_timeout": 60}`
    When the model calls shell with `{"command": "true", "timeout": 3600}`
    Then the call is refused
    And the text says `Send "timeout_ms": 1800000 or less`

  Scenario: A command may be 2 MiB long, since a framework may pass on a program's whole argv
    Given a session "argv" with `{"levers": {"jobs": false}}`
    When the model runs `echo ok #{{2097143 times x}}`
    Then the result has `{"stdout": "ok\n"}`
    When the model runs `echo ok #{{2097144 times x}}`
    Then the call is refused
    And the text says `(2 MiB)`

  Scenario: A model with no job tool is handed no job
    Given the settings `--on-stall background --stall-time 0.1 --on-timeout background --answer-within 0.1`
    And a session "plain" with `{"levers": {"timeout": null, "jobs": false}, "default_timeout": 2}`
    When the model runs `cat gate`
    Then the result has `{"cause": "timeout", "job": null, "suggested_timeout": null}`
    When the model runs `sleep 100 >out.log 2>&1 &`
    Then the result has `{"exit_code": 0, "job": null}`
    When the model runs `true` in the background
    Then the call is refused
    When the model calls shell_job with `{"action": "list"}`
    Then the call is refused
    When the host calls "schema" with `{"session": "{{plain}}"}`
    Then the text does not say `job`

  Scenario Outline: Levers that are not right are refused: <levers>
    When the host calls "session.open" with `{"levers": <levers>}`
    Then the call is refused
    And the text says `<words>`

    Examples:
      | levers             | words               |
      | {"timeout": 5}     | must be the name    |
      | {"timeout": "a]b"} | must be the name    |
      | {"unit": "min"}    | must be "s" or "ms" |
      | {"job": false}     | unknown field "job" |

  Scenario: A long command is answered early, and finishes as a job
    Given the settings `--answer-within 0.5`
    When the model runs `echo begun; cat gate; echo built`
    Then the result has `{"cause": "running", "job": "…", "timeout": 120}`
    When the model makes the call of shell_job that the text proposes
    Then the text says `This wait ended at its timeout of 0.5 s`
    When the model calls shell_job with `{"action": "wait"}`
    Then the text says `No job ended`
    When the gate is opened
    And the host waits until no command is running
    And the model waits for the job
    Then the result has `{"cause": "exited", "stdout": "…built\n"}`

  Scenario: Such a job keeps its call's deadline, and its timeout gives the usual advice
    Given the settings `--answer-within 0.2`
    When the model calls shell with `{"command": "sleep 100", "timeout": 3}`
    And the host waits until no command is running
    And the model reads the job
    Then the result has `{"cause": "timeout", "timeout": 3, "suggested_timeout": 60}`
    And the text says `"timeout": 60`

  Scenario: What its shell leaves running outlives that deadline
    Given the settings `--answer-within 0.2`
    When the model calls shell with `{"command": "cat gate; (sleep 6; echo late) &", "timeout": 5}`
    And the gate is opened
    And the host waits until no command is running
    And the model reads the job
    Then the result has `{"cause": "exited", "stdout": "late\n"}`

  Scenario: A call that is still queued then is refused as not run
    Given the settings `--answer-within 1 --persistent --kill-grace 5`
    And the model starts a call of shell with `{"command": "trap '' TERM; sleep 100", "timeout": 0.9}`
    When the model runs `touch ran`
    Then the call cannot start
    And the text says `Earlier calls…Send it again`
    And the check `test ! -e ran` passes

  Scenario: answer_within needs jobs
    When the operator runs `shellhelper serve --answer-within 4 --jobs=false`
    Then the result has `{"exit_code": 2}`

  Scenario: A host gives a command its input as text
    When the host calls "shell" with `{"arguments": {"command": "sort"}, "input": "b\na\n"}`
    Then the result has `{"stdout": "a\nb\n", "return_code": 0}`

  Scenario: A command never takes a part of its input for the whole
    When the host sends `{"jsonrpc":"2.0","id":"fed","method":"shell","params":{"arguments":{"command":"cat; touch done"},"input_size":5}}`
    And the host is notified of "input" with `{"id": "fed", "offset": 0, "length": 5}`
    And the host sends `{"jsonrpc":"2.0","id":"helper-1","error":{"code":1,"message":"no"}}`
    Then the call "fed" is answered
    And the call is cancelled
    And the check `test ! -e done` passes

  Scenario Outline: Controls that cannot be used are refused: <params>
    When the host calls "<method>" with `{"arguments": <arguments>, <params>}`
    Then the call is refused
    And the helper has started no process

    Examples:
      | method    | arguments                       | params                       |
      | shell     | {"command": "cat"}              | "input": "", "input_size": 0 |
      | shell     | {"command": "cat", "tty": true} | "input": ""                  |
      | shell     | {"command": "cat"}              | "input_size": 1073741825     |
      | shell     | {"command": "cat"}              | "max_output": 0              |
      | shell     | {"command": "cat"}              | "env": {"A=": "b"}           |
      | shell     | {"command": "cat", "env": {}}   | "raw": true                  |
      | shell_job | {"action": "list"}              | "env": {}                    |
