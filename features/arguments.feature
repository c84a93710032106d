Feature: The arguments of the shell tool
  A call runs as it was written, or is refused with what to send instead. Nothing is dropped in silence.

  Scenario Outline: The arguments <arguments> are refused
    When the model calls shell with `<arguments>`
    Then the call is refused
    And the result has `{"argument": "<at fault>"}`
    And the text says `<advice>`
    And the helper has started no process

    Examples: A wrong key gets the right key and value
      | arguments                              | at fault       | advice               |
      | {"command": "ls", "timeout_ms": 5000}  | timeout_ms     | Send "timeout": 5 in |
      | {"command": "ls", "timeoutSeconds": 5} | timeoutSeconds | Send "timeout": 5 in |
      | {"cmd": "ls"}                          | cmd            | Send "command": "ls" |
      | {"command": "ls", "max_timeout": 9000} | max_timeout    | at most 1800         |

    Examples: A wrong command gets the right shape
      | arguments                 | at fault | advice                           |
      | {"command": " "}          | command  | blank…{"command": "ls -la"}      |
      | {"command": ["ls", "-l"]} | command  | one string…{"command": "ls -la"} |
      | {"command": "ls\u0000"}   | command  | NUL…{"command":                  |
      | null                      | arguments | {"command": "ls -la"}           |

    Examples: Args that could not be words of the last command neither run nor vanish
      | arguments                                            | at fault | advice                           |
      | {"command": "echo hi;", "args": ["touch", "ran"]}    | args     | Write those words into "command" |
      | {"command": "echo hi # x", "args": ["touch", "ran"]} | args     | Write those words into "command" |

    Examples: The model's JSON text may be broken
      | arguments                               | at fault  | advice            |
      | "{\"command\": \"ls"                    | arguments | not valid JSON    |
      | "{\"command\":\"ls\",\"timeout\": NaN}" | arguments | not valid JSON    |
      | {"command": "echo \ud800"}              | arguments | not valid Unicode |

  Scenario: The arguments may come as the model's JSON text
    When the model calls shell with `"{\"command\": \"echo hi\", \"description\": \"greet\", \"cwd\": null}"`
    Then the result has `{"text": "hi\n"}`

  Scenario: Each of args is one literal word
    When the model calls shell with `{"command": "printf '[%s]'", "args": ["a b", "$HOME", "x'y", ""]}`
    Then the result has `{"stdout": "[a b][$HOME][x'y][]"}`

  Scenario: Args stay words of a command that ends in a newline
    When the model calls shell with `{"command": "echo hi\n", "args": ["touch", "ran"]}`
    Then the result has `{"stdout": "hi touch ran\n"}`

  Scenario: In verbatim mode, args are joined with spaces
    Given the settings `--args-mode verbatim`
    When the model calls shell with `{"command": "printf '[%s]'", "args": ["a b", "$((1+1))"]}`
    Then the result has `{"stdout": "[a][b][2]"}`

  Scenario: A timeout put into args runs as written, and the failure points to the timeout argument
    When the model calls shell with `{"command": "head", "args": ["timeout", "120"]}`
    Then the result has `{"exit_code": 1, "stderr": "head: …timeout…"}`
    And the text says `send the timeout argument`

  Scenario: The operator may let unknown keys through, and the text still names them
    Given the settings `--unknown-arguments ignore`
    When the model calls shell with `{"command": "echo hi", "colour": "red"}`
    Then the result has `{"stdout": "hi\n"}`
    And the text says `Ignored: shell has no argument "colour"`

  Scenario Outline: A cwd of <cwd> is found as cd would find it
    Given the operator has run `mkdir app`
    When the model calls shell with `{"command": "pwd", "cwd": "<cwd>"}`
    Then the result has `{"stdout": "{{work}}/app\n"}`

    Examples:
      | cwd          |
      | app          |
      | {{work}}/app |
      | ~/work/app   |

  Scenario Outline: A cwd that is <what> is named, and the shell is not blamed
    When the model calls shell with `{"command": "pwd", "cwd": "<cwd>"}`
    Then the call cannot start
    And the text says `{{work}}/<cwd>…<reason>`
    But the text does not say `bash`

    Examples:
      | what      | cwd     | reason          |
      | missing   | nowhere | no such file    |
      | no folder | gate    | not a directory |
