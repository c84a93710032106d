@no-sandbox
Feature: Systems with no subreaper
  On macOS a keeper follows the shell's session and its descendants. A switch lets that way run on Linux.

  Background:
    Given the helper is started as `SHELLHELPER_TEST_PORTABLE=1 exec shellhelper serve`

  Scenario: The weaker level is reported
    When the host calls "info"
    Then the result has `{"containment": "portable"}`
    When the operator runs `SHELLHELPER_TEST_PORTABLE=1 shellhelper doctor`
    Then the result has `{"exit_code": 0}`
    And the text says `Containment: portable…weaker…Clean-up: ok`

  Scenario: A command runs
    When the model runs `echo hi; exit 3`
    Then the result has `{"stdout": "hi\n", "exit_code": 3, "job": null}`

  Scenario: Only descriptors 0 to 2 are open
    When the model runs `ls /proc/$$/fd`
    Then the result has `{"stdout": "0\n1\n2\n"}`

  Scenario Outline: A timeout ends a child that <does>
    When `<command>` times out while "sleep" is in the state "sleeping"
    Then no process is left

    Examples:
      | does                      | command                  |
      | holds a pipeline open     | sleep 100 \| cat         |
      | has left its session      | setsid sleep 100 & wait  |
      | has lost its parent       | (sleep 100 &); sleep 100 |
      | is in a group of its own  | timeout 100 sleep 100    |

  Scenario: A child that left its session and ignores SIGTERM is followed after its parent ends
    Given the settings `--kill-grace 0.2`
    When `(trap '' TERM; exec setsid sleep 100) & wait` times out while "sleep" is in the state "sleeping"
    Then no process is left
    And the text says `SIGKILL was needed`

  Scenario: Children left running become a job, which ends when they do
    When the model runs `(cat gate; echo late) &`
    And the gate is opened
    And the model waits for the job
    Then the result has `{"cause": "exited", "stdout": "late\n"}`

  Scenario: The helper ends what a killed keeper leaves
    When the model starts `sleep 100 | cat`
    And a "sleep" is running
    And the "shellkeeper" is killed
    Then the result has `{"cause": "crashed"}`
    And no process is left

  @heavy
  Scenario: A command that kills its keeper at once is still found
    When the model calls shell 150 times with `{"command": "kill -KILL $PPID; sleep 100"}`, and each is stopped
    Then the result has `{"cause": "crashed"}`
    And no process is left

  Scenario: A keeper ends what a killed helper leaves
    When the model starts `sleep 100 | cat`
    And a "sleep" is running
    And the helper gets SIGKILL
    Then soon no process is left
