Feature: The command line
  "run" makes one call, as a model would. "schema" prints the tools.

  Scenario: run passes on the command's output and status
    When the operator runs `shellhelper run 'echo out; printf error >&2; exit 3'`
    Then the result has `{"stdout": "out\n", "stderr": "error…", "exit_code": 3}`

  Scenario: Further words are the call's args
    When the operator runs `shellhelper run "printf '[%s]'" 'a b' '$HOME' --timeout`
    Then the result has `{"stdout": "[a b][$HOME][--timeout]", "stderr": "", "exit_code": 0}`

  Scenario: run shows output live, and uncut
    When the operator runs `shellhelper run 'echo ready; cat gate; seq 100000' | { read line; : >gate; wc -l; }`
    Then the result has `{"stdout": "100000\n"}`

  Scenario Outline: run exits with <status> for <what>
    When the operator runs `shellhelper run <arguments>`
    Then the result has `{"exit_code": <status>, "stdout": ""}`
    And the text says `<words>`
    And no process is left

    Examples:
      | status | what                     | arguments                   | words                            |
      | 124    | a timeout                | --timeout 0.3 'sleep 100'   | Timed out after 0.3 s            |
      | 124    | a timeout without its 0  | --timeout .3 'sleep 100'    | Timed out after 0.3 s            |
      | 2      | a switch and its value   | --jobs true echo hi         | --jobs=false                     |
      | 1      | the command false        | --jobs -- false             | Exit code 1                      |
      | 124    | silence                  | --idle-timeout 0.3 'sleep 100' | with no output                |
      | 137    | a signal                 | 'kill -KILL $$'             | SIGKILL                          |
      | 170    | a signal with no name    | 'kill -42 $$'               | SIG42                            |
      | 125    | a missing shell          | --shell no-such true        | Could not start                  |
      | 125    | a crash                  | 'kill -KILL $PPID; sleep 100' | Crashed                        |
      | 2      | a timeout out of range   | --timeout 9000 true         | at most 1800                     |
      | 2      | a timeout in words       | --timeout soon true         | at most 1800                     |
      | 2      | an empty timeout         | --timeout '' true           | it is empty                      |
      | 2      | no command               |                             | run needs a command              |
      | 2      | bytes that are not UTF-8 | "$(printf 'echo \377')"     | not valid UTF-8                  |
      | 0      | a child left running     | 'sleep 100 &'               | Left running, and now ended      |

  Scenario: Ctrl-C ends the command
    Given the helper is started as `exec shellhelper run 'setsid sleep 100 & wait' #`
    And the host sends ``
    And a "sleep" is running
    When the helper gets SIGINT
    Then the helper exits with 130
    And no process is left

  Scenario: run ends when its reader does
    When the operator runs `{ shellhelper run yes; echo $? >status; } | head -n 1`
    Then the check `test $(cat status) = 141` passes
    And no process is left

  Scenario: schema prints the tools, with the settings in force
    When the operator runs `shellhelper schema --format anthropic --max-timeout 600`
    Then the result has `{"json": [{"name": "shell", "input_schema": {"properties": {"timeout": {"maximum": 600}}}}, {"name": "shell_job"}]}`
    When the operator runs `shellhelper schema`
    Then the result has `{"json": [{"type": "function", "function": {"name": "shell"}}]}`

  Scenario Outline: shellhelper <arguments> informs
    When the operator runs `shellhelper <arguments>`
    Then the result has `{"exit_code": 0, "stderr": ""}`
    And the text says `<words>`

    Examples:
      | arguments    | words                                          |
      | version      | shellhelper 0.                                 |
      | --version    | shellhelper 0.                                 |
      | --help       | serve…mcp…run…schema…doctor…version            |
      | serve --help | --config…--max-timeout…1 to 86400. Default: 1800 |
      | run --help   | [--timeout S] COMMAND…in seconds               |

  Scenario Outline: shellhelper <arguments> is a mistake
    When the operator runs `shellhelper <arguments>`
    Then the result has `{"exit_code": <status>, "stdout": ""}`
    And the text says `<words>`

    Examples:
      | arguments           | status | words                          |
      |                     | 2      | Usage:                         |
      | start               | 2      | there is no command "start"    |
      | serve --timeout 5   | 2      | see shellhelper serve --help   |
      | serve --jobs false  | 2      | --jobs=false                   |
      | schema --format xml | 2      | anthropic, gemini              |
      | keeper              | 1      | must be started by shellhelper |
