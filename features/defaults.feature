Feature: Right with no setting
  An operator who sets nothing, or only one thing, gets no wrong result and no less protection.

  Scenario: A ceiling alone bounds the default timeout
    Given the settings `--max-timeout 1`
    When the host calls "schema"
    Then the text says `Default: 1. Maximum: 1.`
    When the model runs `sleep 100`
    Then the result has `{"cause": "timeout", "timeout": 1}`

  Scenario: A default above the ceiling is described without a contradiction
    Given the settings `--max-timeout 60 --default-timeout 300`
    When the host calls "schema"
    Then the text says `Default: 300. If you set it, at most 60.`

  Scenario: cwd is where commands, sessions and files start
    Given the operator has run `mkdir -p project/src`
    And the settings `--cwd project`
    When the model runs `pwd`
    Then the result has `{"stdout": "{{work}}/project\n"}`
    Given a session "inner" with `{"cwd": "src"}`
    When the model runs `pwd`
    Then the result has `{"stdout": "{{work}}/project/src\n"}`

  Scenario: A cwd that is missing stops start-up
    When the operator runs `shellhelper serve --cwd missing`
    Then the result has `{"exit_code": 2, "stderr": "…cannot use cwd…no such file…"}`

  @no-sandbox
  Scenario: A sandbox's writable folder follows cwd
    Given the operator has run `mkdir project`
    And the settings `--cwd project --sandbox workspace --writable .`
    When the model runs `touch inside; touch ../outside`
    Then the check `test -e project/inside -a ! -e outside` passes

  Scenario Outline: env_deny adds to its default: <list>
    Given the helper is started as `OPENAI_API_KEY=a XAI_API_KEY=b GITHUB_TOKEN=c exec shellhelper serve`
    And the settings `--env-deny '<list>'`
    When the model runs `echo "[$OPENAI_API_KEY$XAI_API_KEY$GITHUB_TOKEN]"`
    Then the result has `{"stdout": "[<seen>]\n"}`

    Examples:
      | list            | seen |
      | GITHUB_TOKEN    |      |
      | !XAI_API_KEY    | bc   |
      | !*,GITHUB_TOKEN | ab   |
      |                 | abc  |

  Scenario: A command that cannot be logged does not run
    Given the settings `--audit-log /dev/full`
    When the model runs `touch ran`
    Then the call cannot start
    And the check `test ! -e ran` passes

  Scenario: A terminal is an xterm, and a persistent session keeps plain variables and functions
    Given a session "state" with `{"persistent": true}`
    When the model runs `WHO=you; greet() { echo "$TERM $WHO"; }`
    And the model calls shell with `{"command": "greet", "tty": true}`
    Then the result has `{"text": "xterm you\n"}`

  Scenario Outline: A program's call is answered early only if the operator says so: <settings>
    Given the settings `--preset coding --stall-time 0.1 --default-timeout 8 <settings>`
    When the host calls "shell" with `{"for_program": true, "arguments": {"command": "<command>"}}`
    Then the result has `{"cause": "<cause>"}`

    Examples:
      | settings              | command                           | cause   |
      |                       | cat gate                          | timeout |
      | --on-stall background | cat gate                          | running |
      |                       | while echo .; do sleep 0.1; done | timeout |
      | --on-timeout extend   | while echo .; do sleep 0.1; done | running |

  @heavy
  Scenario: Over MCP a long command is answered before the common hosts give up
    Given the helper is started as `exec shellhelper mcp`
    And an MCP client has connected
    When the host calls "tools/call" with `{"name": "shell", "arguments": {"command": "sleep 100"}}`
    Then the text says `Not finished after 25…not stopped`
