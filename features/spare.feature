Feature: A shell that is ready before its call
  After a call, the next shell is started ahead. It gets a command only if a new shell would be no different.

  @no-sandbox
  Scenario Outline: The spare takes the next call, with the session's state, under <settings>
    Given the settings `<settings>`
    And a session "state" with `{"persistent": true}`
    When the model runs `mkdir app; cd app; export COLOUR=red`
    And a spare shell waits
    And the model runs `echo $$ $PWD $COLOUR; COLOUR=blue; yes | head -1`
    Then the result has `{"stdout": "{{spare}} {{work}}/app red\ny\n"}`
    When a spare shell waits
    And the model runs `echo $$ $COLOUR`
    Then the result has `{"stdout": "{{spare}} blue\n"}`

    Examples:
      | settings        |
      | --shell bash    |
      | --shell dash    |
      | --preset coding |

  @no-sandbox
  Scenario: A spare reports the stages of a pipeline
    When the model runs `true`
    And a spare shell waits
    And the model runs `echo $$; (exit 3) | cat`
    Then the spare shell has run the call
    And the text says `stage 1 of 2 failed with exit code 3`

  @no-sandbox
  Scenario: A spare counts its seconds from the call
    When the model runs `true`
    And a spare shell waits
    And the operator has run `sleep 2`
    And the model runs `echo $$ $((SECONDS < 2))`
    Then the result has `{"stdout": "{{spare}} 1\n"}`

  Scenario Outline: A call with <what> gets a new shell
    Given the operator has run `mkdir app`
    When the model runs `true`
    And a spare shell waits
    And the host calls "shell" with `<params>`
    Then a new shell has run the call

    Examples:
      | what           | params                                                                          |
      | another folder | {"arguments": {"command": "echo $$; test -d ../app", "cwd": "app"}}             |
      | a variable     | {"arguments": {"command": "echo $$; test $A"}, "env": {"A": "a"}}               |
      | input          | {"arguments": {"command": "echo $$; grep -q a"}, "input": "a"}                  |
      | merged streams | {"arguments": {"command": "echo $$ >&2"}, "merge_streams": true}                |
      | a terminal     | {"arguments": {"command": "echo $$; test -t 0", "tty": true}}                   |

  Scenario: One session's state does not reach another's call
    Given a session "two" with `{"persistent": true}`
    And a session "one" with `{"persistent": true}`
    When the model runs `OWN=one`
    And a spare shell waits
    And the host turns to the session "two"
    And the model runs `echo $$; test -z "$OWN"`
    Then a new shell has run the call

  Scenario Outline: A call gets a new shell after <what>
    Given the operator has run `mkdir app bin && cp "$(command -v bash)" bin`
    And the settings `--shell {{work}}/bin/bash`
    When the model calls shell with `{"command": "true", "cwd": "app"}`
    And a spare shell waits
    And the operator has run `<change>`
    And the model calls shell with `{"command": "echo $$; test . -ef ../app", "cwd": "app"}`
    Then a new shell has run the call

    Examples:
      | what                     | change                                 |
      | its folder is replaced   | mv app old && mkdir app                |
      | its program is replaced  | cp bin/bash bin/new && mv bin/new bin/bash |

  Scenario Outline: A spare that gets <signal> costs no call
    When the model runs `true`
    And a spare shell waits
    And the operator has run `sleep 0.1`
    And the spare shell gets <signal>
    And the model runs `echo $$`
    Then a new shell has run the call

    Examples:
      | signal  |
      | SIGKILL |
      | SIGTERM |
      | SIGSTOP |

  Scenario: A spare whose keeper is killed costs no call
    When the model runs `true`
    And a spare shell waits
    And the "shellkeeper" is killed
    And the model runs `echo $$`
    Then the call succeeds
    And the spare shell goes

  Scenario: A start-up file runs once for each call, and never ahead
    Given a session "start-up" with `{"env": {"BASH_ENV": "{{work}}/start"}}`
    And the operator has run `echo 'echo ran >>count' >start`
    When the model runs `true`
    And the operator has run `sleep 0.2`
    Then the check `test "$(cat count)" = ran` passes
    And no spare shell waits

  Scenario: No spare holds a variable that was for one call
    When the host calls "shell" with `{"arguments": {"command": "true"}, "env": {"ONCE": "made-up"}}`
    And the operator has run `sleep 0.2`
    Then no spare shell waits

  @no-sandbox
  Scenario: A refused call runs nothing, and leaves the spare waiting
    When the model runs `true`
    And a spare shell waits
    And the model calls shell with `{"command": "touch ran", "timeout": -1}`
    Then the call is refused
    When the model runs `echo $$; test ! -e ran`
    Then the result has `{"exit_code": 0, "stdout": "{{spare}}\n"}`

  Scenario: A spare takes no slot, and there is one for any number of sessions
    Given the settings `--max-concurrent 1`
    And a session "one" with `{"env": {"A": "1"}}`
    When the model runs `true`
    And a spare shell waits
    And a session "two" with `{"env": {"A": "2"}}`
    And the model runs `echo $$`
    Then a new shell has run the call
    And a spare shell waits

  @root
  Scenario: A spare from before a hidden file appeared is not used
    Given a workspace sandbox
    When the model runs `true`
    And a spare shell waits
    And the operator has run `mkdir ~/.aws ~/new && echo made-up >~/.aws/credentials && echo plain >~/new/file`
    And the model runs `echo $$; cat ~/new/file && ! cat ~/.aws/credentials`
    Then a new shell has run the call

  Scenario Outline: A spare goes when <what>
    Given the operator has run `mkdir app`
    And a session "app" with `{"cwd": "app"}`
    When the model runs `true`
    And a spare shell waits
    And <event>
    Then the spare shell goes before its time is up

    Examples:
      | what                  | event                              |
      | its folder is deleted | the operator has run `rmdir app`   |
      | its session is closed | the host closes the session        |
      | the host hangs up     | the host closes the helper's stdin |
      | the helper is killed  | the helper gets SIGKILL            |

  Scenario: A spare goes after some idle time
    When the model runs `true`
    And a spare shell waits
    Then the spare shell goes
