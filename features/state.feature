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
      | is broken  | if then   | init.sh | status 2…syntax error       |
      | hangs      | sleep 100 | init.sh | did not finish within 10 s  |
