Feature: No silent wrong impression
  Where an exit code or an error would mislead, a note says what is known. It is in "notes" too.

  Scenario Outline: An earlier stage's failure is told, and the exit code stays: <command>
    When the model runs `<command>`
    Then the result has `{"exit_code": <status>, "notes": ["In the last pipeline, stage <stage> failed with exit code 3."]}`

    Examples:
      | command                                      | status | stage  |
      | sh -c 'echo checking; exit 3' \| tail -n 5   | 0      | 1 of 2 |
      | cd . && true \| (exit 3) \| false # comment  | 1      | 2 of 3 |
      | set -eu; IFS=3; if :; then (exit 3) \| cat; fi | 0    | 1 of 2 |

  Scenario Outline: There is no note on a pipeline for <command>
    When the model runs `<command>`
    Then the text does not say `pipeline`

    Examples:
      | command                  |
      | yes \| head -n 1         |
      | true \| false            |
      | false \| true; echo next |

  Scenario: A job tells of a failed stage when it ends
    Given the model runs `(cat gate; exit 3) | cat` in the background
    When the gate is opened
    And the model waits for the job
    Then the text says `exit code 0…stage 1 of 2 failed with exit code 3`

  Scenario Outline: A known slip or obstacle is named: <command>
    Given the helper is started as `OPENAI_API_KEY=made-up exec shellhelper serve`
    When the model runs `<command>`
    Then the text says `<words>`

    Examples:
      | command                                              | words                      |
      | true &amp;&amp; echo hi                              | HTML entities              |
      | echo hi &gt; out                                     | HTML entities              |
      | kill %1; echo next                                   | %1 lasts for only one call |
      | ["echo", "hi"]                                       | a list written as a string |
      | python3 -c 'import os; os.environ["OPENAI_API_KEY"]' | OPENAI_API_KEY is set for the agent, but withheld |
      | read answer </dev/tty                                | "tty": true                |
      | read -r -p 'Go on? ' answer                          | "tty": true                |
      | printf 'Name: '; echo Aborted! >&2; false            | "tty": true                |
      | printf 'protocol=https\\nhost=a.invalid\\n' \| git -c credential.helper= credential fill | "tty": true |
      | cd web && make                                       | The command started in "{{work}}" |

  Scenario Outline: Without evidence, a failure gets only its exit code: <command>
    Given the helper is started as `OPENAI_API_KEY=made-up exec shellhelper serve`
    When the model runs `<command>`
    Then the result has `{"text": "…[Exit code 1.]\n"}`

    Examples:
      | command                                           |
      | echo '&amp;' >page; grep -c '&lt;' page           |
      | [ "a" = "b" ]                                     |
      | grep OPENAI_API_KEY /dev/null                     |
      | python3 -c 'import os; os.environ["XAI_API_KEY"]' |

  Scenario Outline: An interactive rebase says whether anyone was asked: <rebase>
    Given the model runs `git init -q && git config user.name A && git config user.email a@example.invalid && for i in 1 2; do git commit -q --allow-empty -m $i; done`
    When the model runs `<rebase>`
    Then the text says `Successfully rebased`
    And the text <says> `none ran, so nothing changed`

    Examples:
      | rebase                                        | says         |
      | git rebase -i HEAD~1                          | says         |
      | GIT_SEQUENCE_EDITOR=true git rebase -i HEAD~1 | does not say |

  Scenario: A list says what a job runs now, and its port
    Given the model calls shell with `{"command": "cat >page <<EOF\nhello\nEOF\npython3 -m http.server 0 --bind 127.0.0.1", "until": "port \\d+ "}`
    And the `HTTP on 127.0.0.1 port (\d+)` in the text is remembered as "port"
    When the model calls shell_job with `{"action": "list"}`
    Then the text says `It runs "…http.server…listening on port {{port}}`

  Scenario: A key that was spelled out is named, and a real Ctrl-C is not disowned
    Given the model runs `sleep 100` in the background on a terminal
    And a "sleep" is running
    When the model writes `\\u0003` to the job
    Then the text says `the characters that spell a key`
    When the model writes `\u0003` to the job
    And the model waits for the job
    Then the text says `as after Ctrl-C`
    But the text does not say `did not send`

  Scenario: A list shows the running and unread jobs, and counts the others
    Given the model runs `cat gate; exit 4` in the background
    And the gate is opened
    And the model waits for the job
    And the model runs `sleep 100` in the background
    When the model calls shell_job with `{"action": "list"}`
    Then the result has `{"jobs": [{"exit_code": 4}, {"cause": "running"}]}`
    And the text says `sleep 100…Jobs that have ended and been read: 1.`
    But the text does not say `cat gate`
