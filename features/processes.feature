Feature: Nothing is left behind
  When a call is stopped, every process that it started ends, and no other does.

  Scenario Outline: A timeout ends a child that <does>
    When `<command>` times out while "sleep" is in the state "<state>"
    Then no process is left
    And the text does not say `SIGKILL`

    Examples:
      | does                         | command                                                | state    |
      | holds a pipeline open        | sleep 100 \| cat                                       | sleeping |
      | has left its session         | setsid sleep 100 & wait                                | sleeping |
      | is a daemon with no variables | (env -i setsid sleep 100 >/dev/null 2>&1 &); sleep 100 | sleeping |
      | is in a group of its own     | timeout 100 sleep 100                                  | sleeping |
      | is stopped                   | sleep 100 & until grep -qx sleep /proc/$!/comm; do :; done; kill -STOP $!; wait | stopped |

  Scenario: A cancel ends the tree, and gives the output so far
    When the model starts `echo begun; (env -i setsid sleep 100 >/dev/null 2>&1 &); sleep 100`
    And 2 "sleep" are running
    And the host cancels the call
    Then the call is cancelled
    And the result has `{"cause": "cancelled", "stdout": "begun\n"}`
    And no process is left

  Scenario: Another call's processes are not touched
    Given the model starts `(env -i setsid cat gate >/dev/null 2>&1 &) ; cat gate; echo unharmed` as "other"
    And 2 "cat" are running
    When `(env -i setsid sleep 100 >/dev/null 2>&1 &); sleep 100` times out while "sleep" is in the state "sleeping"
    Then 0 "sleep" are running
    And 2 "cat" are running
    When the gate is opened
    Then the call "other" is answered
    And the result has `{"stdout": "unharmed\n", "exit_code": 0}`

  Scenario: A command that ignores SIGTERM is killed after the grace
    Given the settings `--kill-grace 0.2`
    When `trap '' TERM; sleep 100` times out while "sleep" is in the state "sleeping"
    Then no process is left
    And the text says `SIGKILL was needed: locks may be stale`

  Scenario Outline: A command that keeps forking is ended: <how>
    Given the settings `--kill-grace 0.2`
    When the model starts `trap '' TERM; <command>`
    And the file "forking" appears
    And the host cancels the call
    Then the call is cancelled
    And no process is left

    Examples:
      | how                  | command                                                                                       |
      | many daemons         | for i in $(seq 300); do (setsid sleep 100 &); [ $i = 40 ] && : >forking; done; sleep 100        |
      | each child forks and exits | hop() { [ $1 = 40 ] && : >forking; [ $1 = 600 ] \|\| { hop $(($1+1)) & }; }; hop 0; sleep 100 |

  Scenario: SIGTERM comes first, so that a trap can clean up
    When `trap 'rm lock' EXIT; touch lock; sleep 100` times out while "sleep" is in the state "sleeping"
    Then the check `test ! -e lock` passes

  Scenario: What a trap starts is left to finish within the grace
    When `trap 'sleep 0.3 && echo restored; exit' TERM; sleep 100 & wait` times out while "sleep" is in the state "sleeping"
    Then the result has `{"stdout": "restored\n"}`

  Scenario: A child that swallows SIGTERM between fork and exec gets it again
    When `(trap 'exec sleep 100' TERM; while :; do :; done); :` times out while "bash" is in the state "computing"
    Then the text does not say `SIGKILL`

  Scenario: A subshell at work may exec its clean-up
    When `(trap 'exec sh -c "sleep 0.3; echo restored"' TERM; sleep 100 & wait); :` times out while "sleep" is in the state "sleeping"
    Then the result has `{"stdout": "restored\n"}`

  Scenario: A script does not move on to its next line
    When `sh -c 'sleep 100; echo next'; echo next` times out while "sleep" is in the state "sleeping"
    Then the result has `{"stdout": ""}`

  Scenario Outline: A plain filter at the end of a pipeline is left to flush: <filter>
    When `(echo ERROR; sleep 100) 2>&1 | <filter>` times out while "sleep" is in the state "sleeping"
    Then the result has `{"stdout": "ERROR\n"}`
    And no process is left

    Examples:
      | filter    |
      | tail -n 5 |
      | grep ERR  |
      | sort -r   |
      | sort --numeric-sort |
      | sort -to  |

  Scenario Outline: No other reader gets to act on half its input: <reader>
    When `(echo half; sleep 100) | <reader>` times out while "sleep" is in the state "sleeping"
    Then the check `test ! -s acted` passes

    Examples:
      | reader                     |
      | xargs sh -c 'echo >acted'  |
      | tail -n 5 >acted           |
      | sort -o acted              |
      | sort -no acted             |
      | sort --output=acted        |

  Scenario: A filter whose input never ends still gets SIGTERM
    When `cat <>gate` times out while "cat" is in the state "input"
    Then no process is left
    And the text does not say `SIGKILL`

  Scenario: A filter waits for the clean-up of what feeds it
    When `(trap 'sleep 1; echo restored; exit' TERM; sleep 100 & wait) | tail` times out while "sleep" is in the state "sleeping"
    Then the result has `{"stdout": "restored\n"}`

  Scenario: What cannot be killed is listed, and the call still returns
    Given the settings `--kill-grace 0.2`
    When the model starts `sleep 100; :`
    And a "sleep" is running
    And the "sleep" cannot be killed
    And the host cancels the call
    Then the call is cancelled
    And the result has `{"survivors": [{"name": "sleep"}]}`
    And the text says `could not be killed…sleep`
    When the model runs `echo next`
    Then the result has `{"stdout": "next\n"}`

  Scenario Outline: A command that sends its keeper SIG<signal> crashes alone
    Given the model starts `cat gate; echo unharmed` as "other"
    And a "cat" is running
    When the model runs `(setsid sleep 100 &); kill -<signal> $PPID; sleep 100`
    Then the call is stopped
    And the result has `{"cause": "crashed"}`
    And 0 "sleep" are running
    When the gate is opened
    Then the call "other" is answered
    And the result has `{"stdout": "unharmed\n"}`
    And no process is left

    Examples:
      | signal |
      | KILL   |
      | TERM   |

  Scenario: A command cannot outlast its deadline by stopping its keeper
    When `kill -STOP $PPID; sleep 100` times out while "sleep" is in the state "sleeping"
    Then no process is left

  Scenario: A command that signals its own process group reaches nothing else
    When the model runs `kill -TERM -$$`
    Then the result has `{"cause": "signalled", "signal": "SIGTERM"}`
    When the model runs `echo next`
    Then the result has `{"stdout": "next\n"}`

  Scenario: The loss of a spare keeper costs no call
    Given the model runs `true`
    When the "shellkeeper" is killed
    And the model runs `echo next`
    Then the result has `{"stdout": "next\n"}`

  Scenario: A spare keeper that is lost but not yet reaped costs no call
    # A call with a variable of its own leaves no spare shell on that keeper.
    Given the host calls "shell" with `{"arguments": {"command": "true"}, "env": {"A": "a"}}`
    When the keeper's link breaks
    And the model runs `echo next >> log; cat log`
    Then the result has `{"stdout": "next\n"}`

  Scenario: A spare keeper that is lost but not yet reaped costs no file call
    Given the model runs `echo hello > note`
    When the keeper's link breaks
    And the host calls "read_file" with `{"path": "note"}`
    Then the result has `{"data": "aGVsbG8K"}`

  Scenario: Spare keepers retire, and calls leave no descriptor open
    Given the model runs `true`
    And the helper's descriptors are counted
    When the model starts `cat gate` as "one"
    And the model starts a call of shell with `{"command": "cat gate", "tty": true}` as "two"
    And 2 "cat" are running
    Then 2 "shellkeeper" are running
    When the gate is opened
    And the model calls shell with `{"command": "seq 50000; sleep 100", "timeout": 0.3}`
    And the model calls shell with `{"command": "true", "cwd": "nowhere"}`
    Then a "shellkeeper" is running
    And the helper has no more descriptors than before

  Scenario: A keeper that retires leaves the helper's files alone
    Given the model starts `cat gate` as "one"
    And the model starts `cat gate` as "two"
    And 2 "cat" are running
    And the gate is opened
    And the call "one" is answered
    And the call "two" is answered
    When the model runs `seq 100000`
    And a "shellkeeper" is running
    Then the check `test -s {{stdout_file}}` passes

  Scenario Outline: A persistent call keeps its state while a keeper retires, <where>
    Given the system denies <denied>
    And a session "state" with `{"persistent": true}`
    And the model starts `cat gate; export COLOUR=red` as "under way"
    And a "cat" is running
    And a session "other"
    And the model starts `until test -e go; do sleep 0.05; done` 2 times
    And 3 "shellkeeper" are running
    And the operator has run `touch go`
    When 2 "shellkeeper" are running
    And the gate is opened
    And the call "under way" is answered
    And the host turns to the session "state"
    And the model runs `echo $COLOUR`
    Then the result has `{"text": "red\n"}`

    Examples:
      | where                 | denied       |
      | with files in memory  | nothing      |
      | with files in TMPDIR  | memfd_create |

  Scenario Outline: A keeper leaves a living helper's files alone when <event>
    Given the model runs `seq 100000`
    When <event>
    And 0 "shellkeeper" are running
    Then the check `test -s {{stdout_file}}` passes
    When the model runs `echo next`
    Then the result has `{"stdout": "next\n"}`

    Examples:
      | event                                      |
      | the keeper's link breaks                   |
      | the model runs `kill -TERM $PPID; sleep 9` |

  Scenario: With no jobs, leftovers have a bound of their own, so the advised kill can run
    Given the settings `--jobs=false --max-concurrent 8`
    And the model calls shell 8 times with `{"command": "sleep 100 &"}`
    And the text says `kill its pid`
    And the `pid (\d+)` in the text is remembered as "eighth"
    When the model runs `sleep 100 &`
    Then the text says `Left running, and now ended…8 earlier calls…Kill some of those first`
    And 8 "sleep" are running
    When the model runs `kill {{eighth}}`
    Then the result has `{"exit_code": 0}`
    And 7 "sleep" are running

  Scenario: A background command that fails and leaves a child gives its exit code, and a job for the child
    When `sleep 100 & exit 1` ends while its background call is watching
    Then the result has `{"cause": "exited", "exit_code": 1, "job": "…"}`
    And a "sleep" is running
    When the model stops the job
    Then no process is left

  Scenario: A call ends when its shell exits, whoever still holds the pipes
    When the model runs `sleep 100 & until grep -qx sleep /proc/$!/comm; do :; done; echo started`
    Then the call succeeds
    And the result has `{"stdout": "started\n", "exit_code": 0, "job": "…"}`
    And the text says `That goes on, with a status of its own, as job {{job}}`
    And a "sleep" is running

  Scenario: Children left running keep a drained pipe
    Given the settings `--jobs=false`
    When the model runs `(cat gate; seq 200000 && touch finished) &`
    And the gate is opened
    Then the file "finished" appears

  Scenario: Children left running end after max_job_time
    Given the settings `--max-job-time 0.5`
    When the model runs `setsid sleep 100 &`
    Then the call succeeds
    And soon no process is left
