Feature: Starting a command
  A command runs, or its call says that it did not, and why.

  Scenario Outline: A missing folder fails every start, and holds no slot: <more>
    Given the settings `--max-concurrent 4 --on-timeout background`
    When the model calls shell 200 times with `{"command": "true", "cwd": "nowhere", <more>}`, and each cannot start
    Then the text says `nowhere" cannot be entered`
    When the host calls "info"
    Then the result has `{"running": 0}`

    Examples:
      | more                                 |
      | "background": true                   |
      | "background": true, "timeout": 0.001 |
      | "timeout": 0.001                     |

  Scenario Outline: A command runs after a BASH_ENV file with <line>
    Given the operator has run `echo '<line>' >start`
    And a session "started" with `{"env": {"BASH_ENV": "{{work}}/start"}, "persistent": <persistent>}`
    When the model runs `echo hi; exit 5`
    Then the result has `{"stdout": "hi\n", "exit_code": 5}`

    Examples:
      | line             | persistent |
      | exec 3>/dev/null | false      |
      | exec 3>/dev/null | true       |
      | exec 3>&1        | false      |
      | set -e           | false      |
      | set -eu          | true       |

  Scenario Outline: The call says that nothing ran after a BASH_ENV file with <line>
    Given the operator has run `echo '<line>' >start`
    And a session "started" with `{"env": {"BASH_ENV": "{{work}}/start"}}`
    When the model runs `touch ran`
    Then the call cannot start
    And the text says `nothing ran…before it reached the command…BASH_ENV`
    And the check `test ! -e ran` passes

    Examples:
      | line               |
      | exit 0             |
      | exec true          |
      | set -e; false      |
      | exec 13</dev/null  |

  Scenario: A program that is no shell does not pass for one
    Given the settings `--shell /bin/true`
    When the model runs `echo hi`
    Then the call cannot start
    And the text says `nothing ran…exit code 0 before it reached the command…tell the user`

  @needs-unshare
  Scenario Outline: With no /dev/fd, a command under <shell> <outcome>
    Given the settings `--shell <shell>`
    And the helper has its own mounts, after `touch null && mount --bind /dev/null null && mount -t tmpfs tmpfs /dev && touch /dev/null && mount --bind null /dev/null`
    When the model runs `echo hi; exit 5`
    Then the call <outcome>
    And the text says `<words>`

    Examples:
      | shell | outcome      | words                 |
      | bash  | succeeds     | hi…Exit code 5        |
      | dash  | cannot start | nothing ran…/dev/fd/3 |

  Scenario: No rc file is read under sshd
    Given the operator has run `echo 'export OPENAI_API_KEY=made-up PAGER=less' >~/.bashrc`
    And the helper is started with `env SSH_CLIENT='192.0.2.1 50000 22'`
    When the model runs `echo ${OPENAI_API_KEY-withheld} $PAGER`
    Then the result has `{"stdout": "withheld cat\n"}`

  Scenario: A long heredoc full of quotes costs bash no more than its size
    Then the shell's CPU time for `wc -c <<'END'\n{{text}}\nEND` is in proportion to 480000 copies of `a'`
    And the result has `{"stdout": "960001\n"}`
