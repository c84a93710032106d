Feature: Running short of processes or descriptors
  A shortage fails single calls, with its cause and the advice to retry. It stops no deadline and no clean-up.

  @needs-unshare
  Scenario: A command that has used up the limit on processes is still ended at its deadline
    Given the settings `--kill-grace 0.2`
    And the helper's user may have 60 processes
    And a file "fill.py" with:
      """
      import os, time
      try:
          for _ in range(80):
              if os.fork() == 0:
                  os.execvp("sleep", ["sleep", "100"])
      except BlockingIOError:
          print("full")
      time.sleep(100)
      """
    When `python3 -S fill.py` times out while "sleep" is in the state "sleeping"
    Then the result has `{"stdout": "full\n"}`
    And no process is left
    When the model calls shell 8 times with `{"command": "for i in $(seq 80); do sleep 100 & done; wait", "timeout": 0.3}`, and each is stopped
    Then the result has `{"cause": "timeout"}`
    And no process is left

  @needs-unshare @no-sandbox
  Scenario: More calls than the limit on processes has room for
    Given the helper's user may have 64 processes
    When the model starts `read -t 1 <>gate` 32 times
    Then each of 32 calls runs or is told `the limit on processes and threads is reached. Retry`, and at least one runs
    # These are more processes than fit beside keepers that have stayed.
    When the model runs `for i in $(seq 14); do sleep 0.3 & done; wait; echo next`
    Then the result has `{"stdout": "next\n", "stderr": ""}`

  @no-sandbox
  Scenario Outline: More calls than <limit> descriptors have room for
    Given the helper is started with `prlimit --nofile=<limit>`
    When the model starts `sleep 0.5` 32 times
    Then each of 32 calls runs or is told `too many open files. Retry`, and at least one runs
    When the model runs `echo next`
    Then the result has `{"stdout": "next\n"}`

    Examples:
      | limit |
      | 36    |
      | 41    |
      | 64    |

  @no-sandbox
  Scenario: A limit on descriptors that no command could start under is not blamed on other commands
    Given the helper is started with `prlimit --nofile=14`
    When the model runs `true`
    Then the call cannot start
    And the text says `too many open files…No other command is running…tell the user`
