Feature: A connection that does not break
  The host speaks JSON-RPC 2.0, one message a line. No line and no call can hold up or end another.

  Scenario: Calls run side by side, and info is answered meanwhile
    Given the model starts `cat gate; echo slow` as "slow"
    And a "cat" is running
    When the model runs `echo quick`
    Then the result has `{"stdout": "quick\n"}`
    When the host calls "info"
    Then the result has:
      """
      {"version": "…", "protocol": 1, "go": "go…", "pid": "…", "containment": "subreaper",
       "running": 1, "goroutines": "…", "settings": {"default_timeout": 120, "max_timeout": 1800}}
      """
    When the gate is opened
    Then the call "slow" is answered
    And the result has `{"stdout": "slow\n"}`

  Scenario Outline: A line that is <what> is refused, and calls under way go on
    Given the model starts `cat gate; echo unharmed` as "other"
    When the host sends `<line>`
    Then an answer comes with the id `<id>`
    And the call fails with the code <code>
    When the gate is opened
    Then the call "other" is answered
    And the result has `{"stdout": "unharmed\n"}`
    And no other message has come

    Examples:
      | what               | line                                                                     | id   | code   |
      | not JSON           | hello                                                                    | null | -32700 |
      | JSON with NaN      | {"jsonrpc":"2.0","id":7,"method":"info","params":{"x":NaN}}              | null | -32700 |
      | too deep           | {{20000 times [}}{{20000 times ]}}                                       | null | -32700 |
      | an empty object    | {}                                                                       | null | -32600 |
      | a batch            | [{"jsonrpc":"2.0","id":7,"method":"info"}]                               | null | -32600 |
      | of another version | {"jsonrpc":"1.0","id":7,"method":"info"}                                 | 7    | -32600 |
      | a response         | {"jsonrpc":"2.0","id":7,"result":1}                                      | 7    | -32600 |
      | under the id 1.5   | {"jsonrpc":"2.0","id":1.5,"method":"info"}                               | 1.5  | -32600 |
      | under the id -1    | {"jsonrpc":"2.0","id":-1,"method":"info"}                                | -1   | -32600 |
      | under the id true  | {"jsonrpc":"2.0","id":true,"method":"info"}                              | null | -32600 |
      | under an id in use | {"jsonrpc":"2.0","id":"other","method":"info"}                           | null | -32600 |
      | over 8 MiB         | {"jsonrpc":"2.0","id":7,"method":"info","params":["{{8388608 times x}}"]} | 7   | -32600 |
      | for no method      | {"jsonrpc":"2.0","id":7,"method":"exec"}                                 | 7    | -32601 |

  Scenario Outline: A request is answered under its own id: <id>
    When the host sends `{"jsonrpc":"2.0","id":<id>,"method":"info"}`
    Then an answer comes with the id `<id>`
    And the call succeeds

    Examples:
      | id                  |
      | 0                   |
      | 9223372036854775807 |
      | ""                  |
      | "7"                 |

  Scenario: Blank lines and notifications get no answer
    When the host sends ` `
    And the host sends `{"jsonrpc":"2.0","method":"cancel","params":{"id":404}}`
    And the host sends `{"jsonrpc":"2.0","method":"shell","params":{"stream":true,"arguments":{"command":"echo hi; touch ran"}}}`
    And the file "ran" appears
    And the host calls "info"
    Then no other message has come

  @memory @heavy
  Scenario: An endless line takes bounded memory
    When the host sends `{{150000000 times x}}`
    Then an answer comes with the id `null`
    And the helper and its keepers have stayed under 64 MiB

  Scenario Outline: Params that are not right are refused: <params>
    When the host calls "shell" with `<params>`
    Then the call is refused
    And the text says `<words>`
    And the helper has started no process

    Examples:
      | params                                               | words                   |
      | {"arguments": {"command": "ls"}, "timeout": 5}       | unknown field "timeout" |
      | {"arguments": {"command": "ls"}, "stream": "yes"}    | stream cannot be        |
      | {"arguments": {"command": "ls"}, "session": "other"} | closed or unknown       |
      | ["ls"]                                               | params cannot be        |
      | {}                                                   | "command" is missing    |

  Scenario Outline: A persistent shell runs calls in their order of arrival, under <front>
    Given the settings `--persistent`
    And <start>
    When the host sends 60 "<method>" requests at once, drawn from the seed 1, whose commands count up
    Then the check `seq 60 | cmp - order` passes

    Examples:
      | front | start                       | method     |
      | serve | the host calls "info"       | shell      |
      | mcp   | an MCP client has connected | tools/call |

  Scenario: A cancel right behind its call works
    When the host sends:
      """
      {"jsonrpc":"2.0","id":"hasty","method":"shell","params":{"arguments":{"command":"sleep 100"}}}
      {"jsonrpc":"2.0","method":"cancel","params":{"id":"hasty"}}
      """
    Then the call "hasty" is answered
    And the call is cancelled
    And no process is left

  Scenario: One call over max_concurrent is refused at once
    Given the settings `--max-concurrent 2`
    And the model runs `sleep 100` in the background
    And the model starts `cat gate` as "second"
    And a "cat" is running
    When the model runs `touch ran`
    Then the call cannot start
    And the text says `the limit is 2 at once`
    And the check `test ! -e ran` passes
    When the gate is opened
    And the call "second" is answered
    And the model runs `true`
    Then the call succeeds

  Scenario: A host that stops reading delays no deadline
    Given the host stops reading
    And the model starts a call of shell with `{"command": "seq 100000 | tee /dev/stderr; touch printed"}`
    And the file "printed" appears
    When the model starts a call of shell with `{"command": "sleep 100", "timeout": 0.5}` as "late"
    And the model starts `touch read`
    And the file "read" appears
    Then soon no process is left
    When the host reads again
    Then the call "late" is answered
    And the result has `{"cause": "timeout"}`

  Scenario Outline: The tools come ready for <format>
    When the host calls "schema" with `{"format": "<format>"}`
    Then the result has `{"tools": [<first>]}`

    Examples:
      | format           | first                                                        |
      | openai           | {"type": "function", "function": {"name": "shell"}}          |
      | openai-strict    | {"function": {"name": "shell", "strict": true}}              |
      | openai-responses | {"type": "function", "name": "shell", "strict": false}       |
      | anthropic        | {"name": "shell", "input_schema": {"type": "object"}}        |
      | gemini           | {"functionDeclarations": [{"name": "shell"}]}                |
      | mcp              | {"name": "shell", "inputSchema": {"type": "object"}}         |
      | json-schema      | {"title": "shell", "type": "object"}                         |

  Scenario: An unknown format gets the list of known ones
    When the host calls "schema" with `{"format": "xml"}`
    Then the call is refused
    And the text says `anthropic, gemini`
