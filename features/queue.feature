Feature: Calls that are queued behind an early answer
  A model that sends two calls together expects the first to be done when the second runs.

  Scenario Outline: Under <settings>, the call behind one that the clock answers does not run
    Given the settings `--persistent <settings>`
    When the model starts a call of shell with `{"command": "cat gate; echo built >out", "timeout": <timeout>}` as "build"
    And the model runs `touch ran`
    Then the call cannot start
    And the check `test ! -e ran` passes
    And the call "build" is answered
    And the result has `{"cause": "running"}`
    When the model runs `echo later`
    Then the result has `{"stdout": "later\n"}`

    Examples:
      | settings                | timeout |
      | --answer-within 2       | 100     |
      | --on-timeout background | 2       |

  Scenario: The call behind a stalled one runs, since it may be what that waits for
    Given the settings `--persistent --on-stall background`
    When the model starts a call of shell with `{"command": "read answer", "tty": true}` as "prompt"
    And the model runs `echo next`
    Then the result has `{"stdout": "next\n"}`

  Scenario: A call that comes while the helper stops is told to come again
    Given the model runs `trap 'touch stopping; cat gate' TERM; sleep 100 & wait` in the background
    And a "sleep" is running
    When the helper gets SIGTERM
    And the file "stopping" appears
    And the model runs `touch ran`
    Then the call cannot start
    And the result has `{"stopping": true}`
    And the text says `Send the call again`
    When the gate is opened
    Then the helper exits with 143
    And the check `test ! -e ran` passes
