Feature: A timeout for each call
  The model may send a "timeout", in seconds, with a call. It is checked before anything runs, and is then
  that call's deadline. The operator sets the default and the ceiling.

  Background:
    Given the settings `--default-timeout 0.3 --max-timeout 600`

  Scenario: The tool offers an optional timeout, and states the default and the ceiling in force
    When the host calls "schema" with `{"format": "json-schema"}`
    Then the result has:
      """
      {"tools": [{"title": "shell", "properties": {"timeout": {
        "type": "number", "exclusiveMinimum": 0, "maximum": 600,
        "description": "…seconds. Overrides the default for this one call. Default: 0.3. Maximum: 600."
      }}}]}
      """
    And the text says `"required":["command"]`

  Scenario: The maximum that the model sees is the one that is checked
    When the host calls "schema"
    And the `"maximum":(\d+)` in the text is remembered as "maximum"
    And the model calls shell with `{"command": "true", "timeout": {{maximum}}}`
    Then the call succeeds
    When the model calls shell with `{"command": "true", "timeout": {{maximum}}.001}`
    Then the call is refused

  Scenario: A refusal spawns nothing
    When the model calls shell with `{"command": "touch ran", "timeout": 601}`
    Then the call is refused
    And the helper has started no process
    And the check `test ! -e ran` passes
    When the model calls shell with `{"command": "touch ran", "timeout": 600}`
    Then the helper has started a process
    And the check `test -e ran` passes

  Scenario Outline: A timeout of <timeout> is refused, with the accepted range
    When the model calls shell with `{"command": "true", "timeout": <timeout>}`
    Then the call is refused
    And the result has `{"argument": "timeout"}`
    And the text says `greater than 0 and at most 600`
    And the helper has started no process

    Examples:
      | timeout     |
      | 0           |
      | -1          |
      | true        |
      | [5]         |
      | "soon"      |
      | 1e19        |
      | 1e999999999 |
      | 600.001     |

  Scenario: A number in quotes is refused, with the number to send
    When the model calls shell with `{"command": "true", "timeout": "120"}`
    Then the call is refused
    And the text says `at most 600…Send the number 120`

  Scenario: Milliseconds are refused, with the seconds that they look like
    When the model calls shell with `{"command": "true", "timeout": 180000}`
    Then the call is refused
    And the text says `The unit is seconds…looks like 180`

  Scenario Outline: A timeout of <timeout> gives the call a deadline
    When the model calls shell with `{"command": "sleep 100", "timeout": <timeout>}`
    Then the call is stopped
    And the result has `{"cause": "timeout", "timeout": <applied>, "timeout_source": "<source>"}`

    Examples: Null is no timeout, and a tiny one does not turn into no limit
      | timeout | applied | source  |
      | 0.5     | 0.5     | call    |
      | 0.1     | 0.1     | call    |
      | null    | 0.3     | default |
      | 1e-400  | "…"     | call    |

  Scenario: The timeout never reaches the command, and args do
    When the model calls shell with `{"command": "echo", "args": ["a", "b"], "timeout": 77}`
    Then the result has `{"stdout": "a b\n", "timeout": 77, "timeout_source": "call", "timeout_clamped": false}`

  Scenario: A command outlasts the default, and succeeds with the timeout that it is told to send
    When the model runs `sleep 1; echo built`
    Then the call is stopped
    And the text says `Timed out after 0.3 s (the default timeout)`
    When the model retries with the suggested timeout
    Then the call succeeds
    And the result has `{"text": "built\n", "exit_code": 0, "cause": "exited"}`

  Scenario: A timeout ends the whole tree, and gives the output so far and the next move
    When `echo step; printf half; sleep 100 | cat` times out while "sleep" is in the state "sleeping"
    Then no process is left
    And the result has `{"stdout": "step\nhalf"}`
    And the text says `step…half…retry with a larger timeout argument…the ceiling is 600`
    But the text does not say `config`
    And the text does not say `max_timeout`
    And the text does not say `default_timeout`
