Feature: Endings that explain themselves
  More time helps a slow build, and does nothing for a server or a prompt. So the helper looks at a tree just
  before ending it, says what it saw, and offers only what this caller can do.

  Scenario: A timeout says which limit fired, that the command partly ran, and how long it was silent
    When `echo begun; sleep 100` times out while "sleep" is in the state "sleeping"
    Then the text says `begun…Timed out after {{timeout}} s (the timeout of this call)…partly ran…silent for`
    And the result has `{"processes": [{"name": "bash", "command": "bash", "state": "child"}, {"command": "sleep 100"}]}`

  Scenario Outline: A process is seen to be <words>
    Given a file "net.py" with:
      """
      import socket
      with socket.create_server(("127.0.0.1", 0)) as server:
          client = socket.create_connection(server.getsockname())
          peer = server.accept()
      open(client.fileno()).read()
      """
    # The sleep keeps the tree from being called stuck, whose text names one process and has no list.
    When `sleep 100 & <command>` times out while "<name>" is in the state "<state>"
    Then the text says `Still at work then: …(<words>)`

    Examples:
      | command                                               | name    | state     | words                             |
      | sha256sum /dev/zero                                   | sha256sum | computing | computing                       |
      | python3 -c 'import select; select.select([],[],[],100)' | python3 | sleeping | sleeping                         |
      | python3 net.py                                        | python3 | network   | waiting on the network            |
      | exec 5>lock; flock 5; flock lock true                 | flock   | lock      | waiting for a lock                |
      | yes \| sleep 100                                      | yes     | output    | waiting for its output to be read |
      | kill -STOP $$                                         | bash    | stopped   | stopped                           |
      | cat gate                                              | cat     | waiting   | waiting                           |

  Scenario: A server is named with its port, and the background is offered
    When `>ready; python3 -m http.server 0 --bind 127.0.0.1` times out long after it is idle
    And the `Serving HTTP on 127.0.0.1 port (\d+)` in the text is remembered as "port"
    Then the text says `listening on port {{port}}…"background": true`
    And the result has `{"processes": [{"state": "listening", "ports": [{{port}}]}], "suggested_timeout": "…"}`

  Scenario: A prompt is told from slow work
    When `>ready; read -p 'Proceed? ' answer` times out on a terminal long after it is idle
    Then the text says `Proceed?…waiting for input…a flag that skips the prompt`
    And the result has `{"processes": [{"name": "bash", "state": "input"}]}`

  Scenario: Only the timeout argument raises the limit
    When `timeout 120 sleep 100` times out while "sleep" is in the state "sleeping"
    Then the text says `only the timeout argument raises it`

  Scenario: Looking is bounded
    When `for i in $(seq 60); do sleep 100 & done; wait` times out while "sleep" is in the state "sleeping"
    Then the result lists at most 32 processes
    And no process is left

  Scenario: The suggested timeout is a big step, because each retry repeats the work
    Given the settings `--default-timeout 1`
    When the model runs `sleep 100`
    Then the result has `{"suggested_timeout": 60}`

  Scenario: At the ceiling, the text offers what is left
    Given the settings `--max-timeout 1 --default-timeout 0.1`
    When the model runs `sleep 100`
    Then the result has `{"suggested_timeout": 1}`
    When the model retries with the suggested timeout
    Then the result has `{"cause": "timeout", "suggested_timeout": null}`
    And the text says `a larger timeout cannot give it more…"background": true…split the work`

  Scenario Outline: With <settings>, a job is not offered at the ceiling
    Given the settings `--max-timeout 1 --default-timeout 1 <settings>`
    When the model runs `sleep 100`
    Then the text says `split the work`
    But the text does not say `background`

    Examples:
      | settings         |
      | --jobs=false     |
      | --max-job-time 1 |

  Scenario Outline: An exit is a result: <command>
    When the model runs `<command>`
    Then the call succeeds
    And the result has `<result>`
    And the text says `<words>`

    Examples:
      | command                 | result                                                      | words                                  |
      | kill -KILL $$           | {"cause": "signalled", "signal": "SIGKILL", "exit_code": null} | SIGKILL, which this tool did not send |
      | sh -c 'kill -KILL $$'   | {"cause": "exited", "signal": null, "exit_code": 137}       | 137, which likely means SIGKILL        |
      | exit 124                | {"cause": "exited", "exit_code": 124, "suggested_timeout": null} | Exit code 124.                    |
      | grep x /dev/null        | {"cause": "exited", "exit_code": 1}                         | Exit code 1.                           |
      | true                    | {"cause": "exited", "exit_code": 0}                         | no output                              |

  Scenario Outline: At the ceiling, a default of <default> is offered only if it is longer
    Given the settings `--max-timeout 1 --default-timeout <default>`
    When the model calls shell with `{"command": "sleep 100", "timeout": 1}`
    Then the text <says> `leave "timeout" out`

    Examples:
      | default | says         |
      | 120     | says         |
      | 0       | says         |
      | 1       | does not say |

  Scenario Outline: A prompt that takes the end of input for an answer <gets> the advice of a terminal: <command>
    When the model runs `<command>`
    Then the text <says> `"tty": true`

    Examples:
      | command                                  | gets       | says         |
      | touch old; rm -i old                     | gets       | says         |
      | read -p 'Name? ' name; echo hi $name     | gets       | says         |
      | printf 'package name: (web) '; exit 1    | gets       | says         |
      | touch old; echo y \| rm -i old           | never gets | does not say |
      | printf 'total: '                         | never gets | does not say |
