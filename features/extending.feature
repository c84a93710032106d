Feature: Work is not thrown away
  Under on_timeout = "extend", a command that is at work at the default timeout goes on as a job.

  Background:
    Given the settings `--on-timeout extend --default-timeout 2`

  Scenario: A command that is at work goes on, and can finish
    When the model runs `until test -e done; do echo batch; sleep 0.1; done; echo built`
    Then the result has `{"cause": "running", "verdict": "working", "suggested_timeout": null}`
    When the operator runs `touch done`
    And the model waits for the job to print `built`
    And the model waits for the job
    Then the result has `{"cause": "exited", "exit_code": 0}`

  Scenario: It is ended at the ceiling, counted from its start
    Given the settings `--max-timeout 4`
    When the model runs `while echo batch; do sleep 0.1; done`
    And the model calls shell_job with `{"action": "wait", "job": "{{job}}", "timeout": 4}`
    Then the result has `{"cause": "timeout", "timeout": 4}`
    And no process is left

  Scenario: A job that was answered before the default timeout is extended too
    Given the settings `--answer-within 0.3`
    When the model runs `until test -e done; do echo batch; test $SECONDS -lt 4 || touch late; sleep 0.1; done`
    And the file "late" appears
    And the model reads the job
    Then the result has `{"cause": "running", "timeout": 1800}`

  Scenario Outline: <what> is ended at its deadline
    Given the settings `--default-timeout 6 <settings>`
    When the model calls shell with `{"command": "<command>", "timeout": <timeout>}`
    Then the result has `{"cause": "<cause>"}`
    And no process is left

    Examples:
      | what                         | settings           | command                          | timeout | cause   |
      | Work under the model's limit |                    | while echo .; do sleep 0.1; done | 1       | timeout |
      | Work where there are no jobs | --jobs=false       | while echo .; do sleep 0.1; done | null    | timeout |
      | Work that is at the ceiling  | --max-timeout 6    | while echo .; do sleep 0.1; done | null    | timeout |
      | Silent work under an idle limit | --idle-timeout 1 | while :; do sleep 0.1; done     | null    | idle    |
      | A command that only sleeps   |                    | echo start; sleep 100            | null    | timeout |
      | A command that is stuck      |                    | cat gate                         | null    | timeout |

  Scenario: The model's own timeout stays the deadline of a blocked command that is handed back
    Given the settings `--on-stall background --stall-time 0.1`
    When the model calls shell with `{"command": "cat gate", "timeout": 6}`
    Then the result has `{"cause": "running", "verdict": "blocked"}`
    When the model calls shell_job with `{"action": "wait", "job": "{{job}}", "timeout": 100}`
    Then the result has `{"cause": "timeout", "timeout": 6}`

  Scenario: A prompt that is handed back outlives the model's timeout
    Given the settings `--on-stall background`
    When the model calls shell with `{"command": "read answer", "timeout": 30, "tty": true}`
    And the model reads the job
    Then the result has `{"verdict": "prompt", "timeout": 14400}`
