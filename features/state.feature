Feature: A shell that remembers
  Under keep_state = "all" a persistent session carries nearly all that an interactive shell would. Each call still
  has a shell and a keeper of its own.

  Background:
    Given the settings `--persistent --keep-state all`

  Scenario Outline: Under <shell>, <what> carries over
    Given the settings `--shell <shell>`
    When the model runs `<set>`
    And the model runs `true`
    And the model runs `<use>`
    Then the result has `{"text": "<shown>\n", "notes": null}`

    Examples:
      | shell | what             | set                                         | use                           | shown           |
      | bash  | a plain variable | D='/tmp/a b'                                | echo "$D/target"; printenv D; : | /tmp/a b/target |
      | dash  | a plain variable | D='/tmp/a b'                                | echo "$D/target"; printenv D; : | /tmp/a b/target |
      | bash  | an array         | a=(1 '2 3'); declare -A m=([k]=v)           | echo "${a[1]} ${m[k]}"        | 2 3 v           |
      | bash  | a function       | greet() { echo "hi $1"; }                   | greet you                     | hi you          |
      | bash  | a shadowed cd    | cd() { builtin cd "$@" && echo moved; }     | cd /                          | moved           |
      | bash  | an alias         | alias say='echo said'                       | say it                        | said it         |
      | dash  | an alias         | alias say='echo said'                       | say it                        | said it         |
      | bash  | a shopt option   | shopt -s nullglob extglob                   | echo no-*-file @(gate)        | gate            |
      | bash  | the umask        | umask 027                                   | umask                         | 0027            |
      | dash  | the umask        | umask 027                                   | umask                         | 0027            |
      | bash  | the folder stack | mkdir 'a b'; pushd 'a b'; pushd /           | popd >/dev/null; dirs -l      | {{work}}/a b {{work}} |
      | bash  | a large variable | big=$(head -c 200000 /dev/zero \| tr '\0' x) | echo ${#big}                 | 200000          |
      | bash  | GOMEMLIMIT       | export GOMEMLIMIT=2G                        | echo $GOMEMLIMIT              | 2G              |

    @needs-zsh
    Examples:
      | shell | what                 | set                            | use                             | shown           |
      | zsh   | a plain variable     | D='/tmp/a b'                   | echo "$D/target"; printenv D; : | /tmp/a b/target |
      | zsh   | an exported variable | export PATH=/a:$PATH           | printenv PATH \| cut -d: -f1    | /a              |
      | zsh   | an array             | a=(1 '2 3'); typeset -A m=(k v) | echo "$a[2] $m[k]"             | 2 3 v           |
      | zsh   | a function           | greet() { echo "hi $1"; }      | greet you                       | hi you          |
      | zsh   | an alias             | alias say='echo said'          | say it                          | said it         |

  Scenario Outline: What a function from <source> changes carries over
    Given a file "start.sh" with:
      """
      away() { cd /; }
      """
    And the helper is started with `env '<variable>'`
    When the model runs `away`
    And the model runs `pwd`
    Then the result has `{"text": "/\n"}`

    Examples:
      | source          | variable                      |
      | the environment | BASH_FUNC_away%%=() { cd /; } |
      | a start-up file | BASH_ENV={{work}}/start.sh    |

  @needs-mksh
  Scenario: A shell that cannot save its state is refused by name
    Given the settings `--shell mksh`
    When the model runs `touch ran`
    Then the call cannot start
    And the text says `mksh cannot save its state`
    And the check `test ! -e ran` passes

  Scenario Outline: <command> says what is wrong with a shell that <fault>
    Given a file "odd" with:
      """
      #!/bin/sh
      exec bash --norc -c "<first>; $2"
      """
    And the operator has run `cp odd odd-sh; chmod +x odd-sh; touch init.sh`
    When the operator runs `shellhelper <command> --shell $PWD/odd-sh <more>`
    Then the text says `<words>`

    Examples:
      | command | more                       | fault                  | first                   | words                                            |
      | doctor  |                            | is sound               | set -o posix            | Exit code and saved state: ok                    |
      | doctor  |                            | has no printf built in | enable -n printf        | odd-sh failed…odd-sh cannot save its state       |
      | run     | --init-script init.sh true | has no printf built in | enable -n printf        | cannot use init_script…odd-sh cannot save its    |
      | doctor  |                            | loses an exit code     | exit() { return 0; }    | odd-sh failed…should end with exit code 41       |
      | doctor  |                            | loses its variables    | set -o posix; unset OLD | odd-sh failed…should end with exit code 42       |

  Scenario: A call's own variables leave the session's as they were
    Given the model runs `V=1; export W=1`
    When the host sends `{"jsonrpc":"2.0","id":"env","method":"shell","params":{"env":{"V":"2","W":null},"arguments":{"command":"echo $V$W"}}}`
    Then the call "env" is answered
    And the result has `{"text": "2\n"}`
    When the model runs `echo $V; printenv V W; :`
    Then the result has `{"text": "1\n1\n"}`

  Scenario Outline: Under keep_state = "<kept>", changes hold over what init_script and the session gave
    Given the operator has run `echo 'export A=init B=init; C=init; f() { echo f; }' >init.sh`
    And the settings `--init-script init.sh --keep-state <kept>`
    And a session "state" with `{"persistent": true, "env": {"PATH": "/usr/bin:/bin", "D": "host"}}`
    And the model runs `export PATH=/venv/bin:$PATH A=mine; unset B D; C=mine`
    And the model runs `true`
    When the model runs `echo $PATH $A ${B-gone} ${D-gone} $C $(f)`
    Then the result has `{"text": "/venv/bin:/usr/bin:/bin mine gone gone <plain> f\n"}`

    Examples:
      | kept     | plain |
      | exported | init  |
      | all      | mine  |

  Scenario: A large variable outlasts the calls that do not load it
    Given the model runs `resp=$(seq 200000); echo 'echo ${#resp}' >use.sh`
    When the model runs `cd .; wc -c </proc/$$/environ >/dev/null; A=1`
    And the model runs `. ./use.sh`
    Then the result has `{"text": "1288894\n"}`

  Scenario: Set options and traps do not carry over, and the definition says so
    When the model runs `set -eux; trap 'echo trapped' ERR`
    And the model runs `false; echo "on$UNSET"`
    Then the result has `{"text": "on\n"}`
    When the host calls "schema"
    Then the text says `variables, functions and aliases carry over, but not set options or traps`

  Scenario: A pid that was kept can be killed
    When the model runs `sleep 100 & P=$!`
    And the model runs `kill $P`
    Then the result has `{"exit_code": 0}`
    And soon no process is left

  Scenario: A virtualenv is activated and deactivated
    When the model runs `python3 -m venv --without-pip .venv && . .venv/bin/activate`
    And the model runs `command -v python3; deactivate`
    Then the result has `{"text": "{{work}}/.venv/bin/python3\n"}`
    When the model runs `command -v python3; echo "[$VIRTUAL_ENV]"`
    Then the text says `[]`
    But the text does not say `.venv`

  Scenario: A session that is opened is persistent only if it asks
    Given the model runs `COLOUR=red`
    And a session "other"
    When the model runs `SHAPE=round; echo "[$COLOUR]"`
    And the model runs `echo "[$COLOUR$SHAPE]"`
    Then the result has `{"stdout": "[]\n"}`

  Scenario Outline: A state in which the shell <fails> is rolled back
    Given the operator has run `echo 'kill -SEGV $$' >crash.sh; mkdir app`
    And the model runs `export COLOUR=red`
    And the model runs `cd app; <command>`
    When the model runs `touch ran`
    Then the call cannot start
    And the text says `rolled back`
    When the model runs `echo $PWD $COLOUR; ls`
    Then the result has `{"text": "{{work}}/app red\n"}`

    Examples:
      | fails        | command                                                                                 |
      | crashes      | export BASH_ENV={{work}}/crash.sh                                                       |
      | cannot start | x=$(head -c 100000 /dev/zero \| tr '\0' x); for i in $(seq 100); do export V$i=$x; done |

  Scenario: A state in which the shell hangs is rolled back
    Given the model runs `export BASH_ENV={{work}}/gate`
    When the model calls shell with `{"command": "touch ran", "timeout": 2.5}`
    Then the text says `none of the command ran…rolled back`
    When the model runs `ls`
    Then the result has `{"text": "gate\n"}`

  Scenario Outline: What is too large to keep is named
    When the model runs `<command>`
    Then the text says `<words>`
    When the model runs `echo "[$big]"`
    Then the result has `{"text": "[]\n"}`

    Examples:
      | command                                              | words                                  |
      | export big=$(head -c 200000 /dev/zero \| tr '\0' x)  | new value of big was not kept…128 KiB  |
      | big=$(head -c 17000000 /dev/zero \| tr '\0' x)       | state is over 16 MiB                   |

  Scenario Outline: With <settings>, every command starts from what init_script leaves
    Given a file "init.sh" with:
      """
      echo sourced >>count
      export PATH=$PWD/tools:$PATH PAGER=less XAI_API_KEY=made-up
      greet() { echo "hi $1"; }
      alias say='echo said'
      test -f missing && . ./missing
      """
    And the settings `--init-script init.sh <settings>`
    When the model runs `true`
    And the model runs `greet you; say ${PATH%%:*} $PAGER $XAI_API_KEY`
    Then the result has `{"text": "hi you\nsaid {{work}}/tools cat\n"}`
    Given a session "later"
    When the model runs `greet again; cat count`
    Then the result has `{"text": "hi again\nsourced\n"}`

    Examples:
      | settings              |
      | --persistent=false    |
      | --keep-state exported |
      | --keep-state all      |

  Scenario Outline: An init_script that <fault> stops start-up
    Given the operator has run `echo '<text>' >init.sh`
    When the operator runs `shellhelper run --init-script <file> true`
    Then the result has `{"exit_code": 2}`
    And the text says `cannot use init_script…<words>`

    Examples:
      | fault      | text      | file    | words                       |
      | is missing | :         | nowhere | must be a file              |
      | exits      | exit 0    | init.sh | ended its shell             |
      | is broken  | if then   | init.sh | with status…syntax error    |
      | hangs      | sleep 100 | init.sh | did not finish within 10 s  |

  Scenario Outline: Under <shell>, a first command that changed nothing and is stopped gets no word on state
    Given the settings `--persistent --shell <shell>`
    When `sleep 100` times out while "sleep" is in the state "sleeping"
    Then the text does not say `session`

    Examples:
      | shell |
      | bash  |
      | dash  |
