Feature: State that persists
  A persistent session carries the working directory and exported variables from call to call. Each call still
  has a shell of its own.

  Scenario: A virtualenv is made and activated, and the next call uses it
    Given a session "state" with `{"persistent": true}`
    When the model runs `python3 -m venv --without-pip .venv && source .venv/bin/activate`
    And the model runs `python -c 'import sys; print(sys.prefix)'`
    Then the result has `{"stdout": "…/work/.venv\n"}`

  Scenario: Other sessions carry nothing over
    Given a session "plain"
    When the model runs `cd ..; export COLOUR=red`
    And the model runs `echo $PWD $COLOUR`
    Then the result has `{"stdout": "{{work}}\n"}`

  Scenario Outline: Under <shell>, the folder and exported variables carry over, and nothing else
    Given the settings `--shell <shell> --keep-state exported`
    And a session "state" with `{"persistent": true, "env": {"OLD": "old"}}`
    When the model runs `mkdir 'my app'; cd 'my app'; export ODD="$(printf 'a\n\001\177\377=\047b')"; unset OLD; LOCAL=1`
    Then the result has `{"text": "[Exit code 0, and no output.]\n"}`
    When the model runs `pwd; echo ${OLD-unset} ${LOCAL-unset}; printf %s "$ODD" | od -An -tx1`
    Then the result has `{"stdout": "{{work}}/my app\nunset unset\n 61 0a 01 7f ff 3d 27 62\n"}`

    Examples:
      | shell |
      | bash  |
      | dash  |

  Scenario Outline: Under <shell>, the state is kept after <ending>
    Given the settings `--shell <shell>`
    And a session "state" with `{"persistent": true}`
    When the model runs `mkdir app; cd app; export COLOUR=red; <ending>`
    Then the result has `{"exit_code": <status>, "stdout": "<output>"}`
    When the model runs `echo $PWD $COLOUR`
    Then the result has `{"text": "{{work}}/app red\n"}`

    Examples:
      | shell | ending                             | status | output |
      | bash  | exit 3                             | 3      |        |
      | dash  | exit 3                             | 3      |        |
      | bash  | set -eu; false; echo on            | 1      |        |
      | dash  | set -eu; false; echo on            | 1      |        |
      | bash  | trap 'printf bye' EXIT; false      | 1      | bye    |
      | dash  | trap 'printf bye' EXIT; false      | 1      | bye    |
      | bash  | trap 'printf undo' ERR; false      | 1      | undo   |
      | bash  | trap 'printf undo' ERR; exit 3     | 3      |        |
      | bash  | trap 'printf undo' ERR; false && : | 1      |        |
      | bash  | exec >&- 2>&-; PATH=               | 0      |        |
      | dash  | set -a; exec >&- 2>&-              | 0      |        |

  Scenario Outline: Under <shell>, <command> loses no earlier state
    Given the settings `--shell <shell>`
    And a session "state" with `{"persistent": true}`
    And the model runs `mkdir app; cd app; export COLOUR=red`
    When the model calls shell with `{"command": "cd ..; export COLOUR=blue; <command>", "timeout": 1}`
    Then the text says `The session is still in "{{work}}/app", with its variables as before this call`
    When the model runs `echo $PWD $COLOUR`
    Then the result has `{"text": "{{work}}/app red\n"}`

    Examples:
      | shell | command                | 
      | bash  | sleep 100              |
      | dash  | sleep 100              |
      | bash  | exec true              |
      | bash  | kill -KILL $$          |
      | bash  | trap : EXIT; exit      |
      | dash  | trap : EXIT; exit      |

  Scenario Outline: Nothing is said of the state after <command>, which changes none
    Given the settings `--shell <shell> --keep-state exported`
    And a session "state" with `{"persistent": true}`
    When the model calls shell with `{"command": "<command>", "timeout": 1}`
    Then the text does not say `The session is`

    Examples:
      | shell | command                    |
      | bash  | cd .; LOCAL=1; sleep 100   |
      | dash  | (cd ..; sleep 100)         |
      | bash  | exec true                  |

  Scenario: A call with "until" that ends at once changes the state
    Given a session "state" with `{"persistent": true}`
    When the model calls shell with `{"command": "mkdir app; cd app", "until": "never"}`
    Then the text does not say `The session is`
    When the model runs `pwd`
    Then the result has `{"text": "{{work}}/app\n"}`

  Scenario Outline: A call that became a job changes the state when its end is reported, unless another command has started
    Given a session "state" with `{"persistent": true}`
    When the model calls shell with `{"command": "mkdir app; cd app; export COLOUR=red; echo ready; cat ../gate", "until": "ready"}`
    Then the text says `still in "{{work}}"…apply only if you see it end`
    When the model calls shell with `<between>`
    And the gate is opened
    And the model waits for the job
    Then the text says `<words>`
    When the model runs `echo $PWD $COLOUR`
    Then the result has `{"text": "<then>\n"}`

    Examples:
      | between                            | words                                        | then             |
      | {"command": "true", "timeout": -1} | now apply. The session is in "{{work}}/app"  | {{work}}/app red |
      | {"command": "true"}                | not kept, since another command started      | {{work}}         |

  Scenario: A job that is stopped changes nothing
    Given a session "state" with `{"persistent": true}`
    And the model calls shell with `{"command": "cd ..; echo ready; sleep 100", "until": "ready"}`
    When the model calls shell_job with `{"action": "stop", "job": "{{job}}"}`
    Then the text says `The session is in "{{work}}", without this job's changes`
    When the model runs `pwd`
    Then the result has `{"text": "{{work}}\n"}`

  Scenario: The command finds only its three descriptors, and a failed exec keeps its status
    Given a session "state" with `{"persistent": true}`
    When the model runs `ls /proc/$$/fd; exec missing`
    Then the result has `{"stdout": "0\n1\n2\n", "exit_code": 127}`

  Scenario Outline: Under <shell>, set -x shows nothing of how the state is saved
    Given the settings `--shell <shell>`
    And a session "state" with `{"persistent": true}`
    When the model runs `PS4=; set -x; true`
    Then the result has `{"stdout": "", "stderr": "true\n"}`

    Examples:
      | shell |
      | bash  |
      | dash  |

  Scenario: After its folder is deleted, a session moves to the nearest one that is left, and refuses one call
    Given the operator has run `mkdir app`
    And a session "state" with `{"persistent": true, "cwd": "app"}`
    And the model runs `export COLOUR=red; rmdir ../app`
    When the model runs `echo $PWD $COLOUR`
    Then the call cannot start
    And the text says `"{{work}}/app" can no longer be entered…now in "{{work}}"`
    When the model runs `echo $PWD $COLOUR`
    Then the result has `{"text": "{{work}} red\n"}`

  Scenario Outline: Under <shell>, a command for a deleted folder runs nowhere else: <first>; <second>; <more>
    Given the settings `--shell <shell>`
    And the operator has run `mkdir -p project/build; touch project/source`
    And a session "state" with `{"persistent": true, "cwd": "project"}`
    And the model runs `<first>`
    And the model runs `<second>`
    When the model calls shell with `{"command": "rm -rf ./*", <more>}`
    Then the call cannot start
    And the text says `can no longer be entered…now in "{{work}}/project"`
    And the check `test -e project/source` passes
    When the model runs `ls`
    Then the result has `{"stdout": "…source\n"}`

    Examples:
      | shell | first    | second                           | more               |
      | bash  | cd build | rm -r ../build                   | "timeout": 10      |
      | dash  | cd build | rm -r ../build                   | "timeout": 10      |
      | bash  | true     | cd build; rm -r ../build         | "timeout": 10      |
      | dash  | true     | cd build; rm -r ../build         | "timeout": 10      |
      | bash  | true     | set -P; cd build; rm -r ../build | "timeout": 10      |
      | bash  | true     | cd build; rm -r ../build; cd .   | "timeout": 10      |
      | bash  | true     | cd build; mv ../build ../old     | "timeout": 10      |
      | bash  | cd build | rm -r ../build                   | "cwd": "."         |
      | bash  | cd build | rm -r ../build                   | "cwd": "objects"   |
      | bash  | cd build | rm -r ../build                   | "background": true |

  Scenario: A call that was sent before the session moved does not run in the new folder
    Given the operator has run `mkdir -p project/build; touch project/source`
    And a session "state" with `{"persistent": true, "cwd": "project"}`
    And the model starts `cat ../gate; cd build; rm -r ../build`
    And the model starts `ls`
    And the model starts `rm -rf ./*` as "queued"
    And the host calls "info"
    When the gate is opened
    Then the call "queued" is answered
    And the call cannot start
    And the text says `can no longer be entered…now in "{{work}}/project"`
    And the check `test -e project/source` passes

  Scenario: A call that had to wait for its turn says so
    Given a session "state" with `{"persistent": true}`
    And the model starts `cat gate; sleep 1.2`
    And the model starts `true` as "queued"
    And the host calls "info"
    When the gate is opened
    Then the call "queued" is answered
    And the text says `first waited…for earlier calls…did not count against its timeout`

  Scenario: A call's own cwd, a terminal's variables and a job's changes do not carry over
    Given a session "state" with `{"persistent": true, "env": {"TERM": "xterm"}}`
    When the model calls shell with `{"command": "true", "cwd": "..", "tty": true}`
    And the model runs `cd ..; export COLOUR=red` in the background
    And the model waits for the job
    And the model runs `echo $PWD $TERM $COLOUR $SHLVL`
    Then the result has `{"stdout": "{{work}} xterm 1\n"}`

  Scenario: Saving the state needs no temporary folder
    Given the helper is started as `TMPDIR=$PWD/nowhere exec shellhelper serve`
    And a session "state" with `{"persistent": true}`
    When the model runs `export COLOUR=red`
    And the model runs `echo $COLOUR`
    Then the result has `{"text": "red\n"}`

  Scenario: Calls run in order, and one that is cancelled in the queue lets no other overtake
    Given a session "state" with `{"persistent": true}`
    When the model starts `cat gate; export ORDER=1`
    And the model starts `export ORDER=$ORDER-cancelled`
    And the host cancels the call
    Then the call is cancelled
    And the text says `nothing ran`
    When the model starts `export ORDER=$ORDER-2`
    And the model starts `echo $ORDER-3`
    And the gate is opened
    Then the result has `{"stdout": "1-2-3\n"}`

  Scenario: Closing the session answers the calls in its queue
    Given a session "state" with `{"persistent": true}`
    And the model starts `sleep 100`
    And a "sleep" is running
    And the model starts `touch ran` as "queued"
    When the host closes the session
    Then the call "queued" is answered
    And the call is cancelled
    And the check `test ! -e ran` passes
