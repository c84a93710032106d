Feature: The same tools over MCP
  "shellhelper mcp" serves the tools to any MCP client, with the same checks, texts and guarantees.

  Background:
    Given the settings `--max-timeout 600`
    And an MCP client has connected

  Scenario: The tools are listed with the settings in force
    When the host calls "tools/list" with `{}`
    Then the result has `{"tools": [{"name": "shell", "inputSchema": {"properties": {"timeout": {"description": "…Maximum: 600."}}}}, {"name": "shell_job"}]}`

  Scenario: The list suits hosts that convert it, and warns of what the tools can do
    When the host calls "tools/list" with `{}`
    Then the result has `{"tools": [{"inputSchema": {"additionalProperties": null, "required": ["command"], "properties": {"command": {"nullable": null}, "timeout": {"type": "number", "nullable": true, "maximum": null}}}}, {}]}`
    And the result has `{"tools": [{"annotations": {"readOnlyHint": false, "destructiveHint": true, "openWorldHint": true}}, {"annotations": {"title": "Work with a job", "readOnlyHint": false}}]}`

  Scenario Outline: <what>
    When the host calls "tools/call" with `{"name": "shell", "arguments": <arguments>}`
    Then the result has `{"isError": <isError>, "content": [{"type": "text", "text": "<text>"}]}`

    Examples:
      | what                        | arguments                                | isError | text                       |
      | Output is the text          | {"command": "echo hi"}                   | null    | hi…                        |
      | A non-zero exit is no error | {"command": "exit 3"}                    | null    | …Exit code 3…              |
      | A refusal is in our words   | {"command": "true", "timeout": "120"}    | true    | …Send the number 120…      |
      | A huge number is refused    | {"command": "true", "timeout": 1e999999} | true    | …at most 600…              |
      | A timeout gives its advice  | {"command": "sleep 100", "timeout": 0.2} | true    | …larger timeout argument…  |

  Scenario Outline: The argument that Gemini CLI adds to every tool is passed over, <where>
    When the host calls "tools/call" with `{"name": "<tool>", "arguments": <arguments>}`
    Then the result has `{"isError": <isError>, "content": [{"text": "<text>"}]}`

    Examples:
      | where                | tool      | arguments                                                      | isError | text                    |
      | first                | shell     | {"wait_for_previous": true, "command": "echo", "args": ["hi"]} | null    | hi…                     |
      | last                 | shell_job | {"action": "list" , "wait_for_previous": false}                | null    | …no jobs…               |
      | and no other is      | shell     | {"command": "true", "wait_for_previous": true, "wait": true}   | true    | …has no argument…       |
      | nor a repeated key   | shell     | {"command": "true", "wait_for_previous": true, "command": ":"} | true    | …the same key twice…    |
      | and only in objects  | shell     | ["wait_for_previous"]                                          | true    | …object…                |

  Scenario Outline: Only Gemini CLI gets structured content, without which it would lose output that is JSON
    When the host calls "tools/call" with `{"name": "shell", "arguments": {"command": "echo 42"}, "_meta": {"io.modelcontextprotocol/clientInfo": {"name": "<client>", "version": "1"}}}`
    Then the result has `{"content": [{"text": "42\n"}], "structuredContent": <structured>}`

    Examples:
      | client                | structured      |
      | gemini-cli-mcp-client | {"text": "42…"} |
      | codex-mcp-client      | null            |

  Scenario: A job is started and stopped
    When the host calls "tools/call" with `{"name": "shell", "arguments": {"command": "sleep 100", "background": true}}`
    And the `job-\w+` in the text is remembered as "job"
    And the host calls "tools/call" with `{"name": "shell_job", "arguments": {"action": "stop", "job": "{{job}}"}}`
    Then the text says `was stopped`
    And no process is left

  Scenario: A long call reports progress
    When the host sends `{"jsonrpc":"2.0","id":"long","method":"tools/call","params":{"name":"shell","arguments":{"command":"cat gate; echo done"},"_meta":{"progressToken":"p"}}}`
    Then the host is notified of "notifications/progress" with `{"progressToken": "p"}`
    When the gate is opened
    Then the call "long" is answered
    And the result has `{"content": [{"text": "done\n"}]}`

  Scenario Outline: A line that is <what> is refused, and MCP calls under way go on
    Given the host sends `{"jsonrpc":"2.0","id":"long","method":"tools/call","params":{"name":"shell","arguments":{"command":"cat gate; echo unharmed"}}} `
    When the host sends ``
    And the host sends `<line>`
    Then an answer comes with the id `<id>`
    And the call fails with the code <code>
    When the gate is opened
    Then the call "long" is answered
    And the result has `{"content": [{"text": "unharmed\n"}]}`

    Examples:
      | what          | line                                                                                  | id   | code   |
      | not JSON      | hello                                                                                 | null | -32700 |
      | JSON with NaN | {"jsonrpc":"2.0","id":7,"method":"ping","params":{"x":NaN}}                           | 7    | -32700 |
      | too deep      | {"jsonrpc":"2.0","id":7,"method":"ping","params":{{1500 times [}}{{1500 times ]}}}    | 7    | -32600 |
      | a batch       | [{"jsonrpc":"2.0","id":7,"method":"ping"}]                                            | null | -32600 |
      | over 8 MiB    | {"jsonrpc":"2.0","id":7,"method":"ping","params":["{{8388608 times x}}"]}             | 7    | -32600 |

  Scenario: A request may not take the id of one that is under way
    Given the host sends `{"jsonrpc":"2.0","id":"long","method":"tools/call","params":{"name":"shell","arguments":{"command":"cat gate; echo unharmed"}}}`
    When the host sends `{"jsonrpc":"2.0","id":"long","method":"ping"}`
    Then the call "long" is answered
    And the call fails with the code -32600
    When the gate is opened
    Then the call "long" is answered
    And the result has `{"content": [{"text": "unharmed\n"}]}`

  Scenario: A cancel ends the tree, and the call gets no response
    Given the host sends `{"jsonrpc":"2.0","id":"long","method":"tools/call","params":{"name":"shell","arguments":{"command":"setsid sleep 100 & wait"}}}`
    And a "sleep" is running
    When the host sends `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"long"}}`
    Then soon no process is left
    When the host calls "tools/call" with `{"name": "shell", "arguments": {"command": "true"}}`
    And the host closes the helper's stdin
    Then the helper exits with 0
    And no other message has come

  Scenario Outline: Every call and job ends when <the end>
    Given the host calls "tools/call" with `{"name": "shell", "arguments": {"command": "sleep 100", "background": true}}`
    And the host sends `{"jsonrpc":"2.0","id":"long","method":"tools/call","params":{"name":"shell","arguments":{"command":"setsid sleep 100 & wait"}}}`
    And 2 "sleep" are running
    When <the end>
    Then the helper exits with <status>
    And no process is left

    Examples:
      | the end                             | status |
      | the host closes the helper's stdin  | 0      |
      | the host closes the helper's stdout | 0      |
      | the helper gets SIGTERM             | 143    |
