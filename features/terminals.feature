Feature: Terminals
  With "tty": true a command gets a terminal, so that as a job a REPL or a prompt can be driven.

  Scenario: A command has no terminal unless it asks for one
    When the model runs `test -t 0 || test -t 1 || test -t 2`
    Then the result has `{"exit_code": 1}`

  Scenario: The terminal has a sensible size, and carries both streams
    When the model calls shell with `{"command": "stty size </dev/tty; echo warn >&2", "tty": true}`
    Then the result has `{"stdout": "40 120\r\nwarn\r\n", "stderr": "", "text": "40 120\nwarn\n"}`

  Scenario: All that was written to the terminal comes back
    When the model calls shell with `{"command": "seq 100000", "tty": true}`
    Then the result has `{"stdout_bytes": 688895}`

  Scenario Outline: Under <shell>, a Python REPL is driven, interrupted and left
    Given the settings `--shell <shell>`
    And the model runs `python3 -q` in the background on a terminal
    And the model waits for the job to print `>>> $`
    And the model writes `answer = 6 * 7\n` to the job and waits for `>>> $`
    When the model writes `while not print('bu' + 'sy'): __import__('time').sleep(0.5)\n\n` to the job and waits for `busy`
    And the model writes `\u0003` to the job and waits for `(?s)KeyboardInterrupt.*>>> $`
    And the model writes `answer\n` to the job and waits for `42\n>>> $`
    Then the text says `42`
    When the model writes `\u0004` to the job and waits for `the end`
    Then the result has `<ending>`

    Examples: dash remembers a Ctrl-C that its command handled, and acts on it afterwards
      | shell | ending                                     |
      | bash  | {"cause": "exited", "exit_code": 0}        |
      | dash  | {"cause": "signalled", "signal": "SIGINT"} |

  Scenario: A yes/no prompt is answered
    Given the model runs `touch old; rm -i old` in the background on a terminal
    And the model waits for the job to print `remove .*\?`
    When the model writes `y\n` to the job
    And the model waits for the job
    Then the check `test ! -e old` passes

  Scenario Outline: Under <shell>, Ctrl-C ends a plain command and its script
    Given the settings `--shell <shell>`
    And the model runs `sleep 100; echo next` in the background on a terminal
    And a "sleep" is running
    When the model writes `\u0003` to the job
    And the model waits for the job
    Then the result has `{"cause": "signalled", "signal": "SIGINT"}`
    And the text does not say `next`

    Examples:
      | shell |
      | bash  |
      | dash  |

  Scenario: A write to a terminal that nobody reads returns on time
    Given the model runs `stty raw -echo; sleep 100` in the background on a terminal
    And a "sleep" is running
    When the model writes `{{1048576 times x}}` to the job
    Then the text says `it is not reading its input`

  Scenario: Stopping an interactive shell ends its own jobs too
    Given the settings `--kill-grace 0.2`
    And the model runs `bash --norc -i` in the background on a terminal
    When the model writes `nohup sleep 100 & sleep 100\n` to the job
    And 2 "sleep" are running
    And the model stops the job
    Then no process is left

  Scenario Outline: Stopping an interactive <shell> does not let it start its next command
    Given the model runs `<shell> -i` in the background on a terminal
    When the model writes `sleep 100; : >after\n` to the job
    And a "sleep" is running
    And the model stops the job
    Then the text does not say `SIGKILL`
    And the check `test ! -e after` passes

    Examples:
      | shell       |
      | bash --norc |
      | dash        |

  Scenario: A line that the terminal would cut is refused
    Given the model runs `head -n 2 | wc -c` in the background on a terminal
    When the model writes `{{4096 times x}}\n` to the job
    Then the text says `Nothing was written…4095 bytes`
    When the model writes `{{4095 times x}}\n{{4095 times x}}\n` to the job and waits for `\d`
    Then the text says `8192`

  Scenario Outline: Under <shell>, a child that is left running outlives the shell
    Given the settings `--shell <shell>`
    When the model calls shell 10 times with `{"command": "nohup sleep 100 >/dev/null 2>&1 &", "tty": true}`
    And the model calls shell with `{"command": "(sleep 100 &); (exit 3)", "tty": true}`
    Then the result has `{"exit_code": 3, "job": "…"}`
    And 11 "sleep" are running

    Examples:
      | shell |
      | bash  |
      | dash  |

  Scenario: A child that the terminal's hang-up ends is named
    Given the model runs `sleep 100 & exec cat gate` in the background on a terminal
    And a "sleep" is running
    When the gate is opened
    And the model waits for the job
    Then the text says `hung up…"sleep"`
