Feature: Masks, with no setting
  A model reads a mask in place of each secret, and ordinary text as it is. A program gets its output exact.

  Background:
    Given the helper is started with `env DEMO_TOKEN=made-up-12345 POSTGRES_PASSWORD=postgres MAX_TOKEN_COUNT=128000 SORT_KEY=created_at`
    And the operator has run `printf 'DEBUG=1\nDB_PASSWORD=made-up-1\nDATABASE_URL=db://app:made-up-2@db/app\n' >.env`

  Scenario Outline: The model reads a mask: <command>
    When the model runs `<command>`
    Then the text says `<shown>`
    And the text does not say `made-up`

    Examples:
      | command                                                  | shown                                    |
      | env                                                      | DEMO_TOKEN=[redacted $DEMO_TOKEN]        |
      | cat .env                                                 | DB_PASSWORD=[redacted secret]            |
      | grep --color=always PASS .env                            | DB_PASSWORD=[redacted secret]            |
      | . ./.env; echo $DB_PASSWORD                              | [redacted $DB_PASSWORD]                  |
      | set -a; . ./.env; sh -c 'echo is $DB_PASSWORD'; exit 1   | is [redacted $DB_PASSWORD]               |
      | API_KEYS=made-up-3,made-up-4; echo ${API_KEYS#*,}        | [redacted $API_KEYS]                     |
      | A_KEY=$(printf 'made-up-3\nmade-up-4'); echo $A_KEY      | [redacted $A_KEY] [redacted $A_KEY]      |
      | git init -q; git remote add a http://me:made-up-3@host/a; git remote -v | http://me:[redacted password]@host/a |

  Scenario: Ordinary text stays, though a variable holds it
    When the model calls shell with `{"command": "echo postgresql://localhost 128000 created_at; cat gate", "until": "postgresql://\\w+ 128000"}`
    Then the result has `{"stdout": "postgresql://localhost 128000 created_at\n", "matched": true}`

  Scenario Outline: A secret leaves the saved file of the call that loads it, and later calls: <session>
    Given the settings `--max-output 100 --keep-state <kept>`
    And a session "work" with `<session>`
    When the model runs `. ./.env; for i in $(seq 100); do echo $DB_PASSWORD $i; done`
    Then the text does not say `made-up`
    And the check `test $(grep -c redacted {{stdout_file}}) = 100 && ! grep made {{stdout_file}}` passes
    When the model runs `echo is $DB_PASSWORD`
    Then the result has `{"stdout": "<later>\n"}`

    Examples:
      | session              | kept     | later                      |
      | {}                   | all      | is                         |
      | {"persistent": true} | all      | is [redacted $DB_PASSWORD] |
      | {"persistent": true} | exported | is                         |

  Scenario: Our own notes, the log and the transcript are masked
    Given the settings `--audit-log ~/audit --transcript-dir ~/transcripts`
    And a session "short" with `{"budget": 2}`
    When the model runs `export NEW_TOKEN=made-up-3; sh -c 'sleep 100; :' db://me:made-up-4@host`
    Then the text does not say `made-up`
    And the check `grep -q 'NEW_TOKEN=.redacted' ~/audit ~/transcripts/* && ! grep -r made-up ~/audit ~/transcripts` passes

  Scenario: Only the first reply with a mask says what one is
    When the model runs `echo hi`
    Then the text does not say `Never write a mask`
    When the model runs `cat .env`
    Then the text says `Never write a mask to a file`
    When the model runs `cat .env`
    Then the text does not say `Never write a mask`

  Scenario: A mask is not written back
    Given the model runs `cat .env; echo $DEMO_TOKEN`
    When the model runs `echo 'DB_PASSWORD=[redacted secret]' >.env`
    Then the call is refused
    And the text says `edit around that line`
    When the model calls shell with `{"command": "tee .env", "args": ["[redacted \\$DEMO_TOKEN]"]}`
    Then the call is refused
    When the host calls "shell" with `{"arguments": {"command": "cat >.env"}, "input": "[redacted secret]"}`
    Then the call is refused
    When the model runs `cat >>.env` in the background
    And the model writes `[redacted password]\n` to the job
    Then the call is refused
    And the check `grep -q made-up-1 .env && ! grep redacted .env` passes

  Scenario: Text that only looks like a mask is written, and so is a program's
    Given the operator has run `echo '[redacted token]' >manual`
    And the model runs `cat manual .env`
    When the model runs `echo '[redacted token]'`
    Then the result has `{"exit_code": 0}`
    When the host calls "shell" with `{"arguments": {"command": "echo '[redacted secret]'"}, "for_program": true}`
    Then the result has `{"exit_code": 0}`

  Scenario: A program's output is exact, and its text is masked
    When the host calls "shell" with `{"arguments": {"command": "echo $DEMO_TOKEN A_KEY=made-up-3"}, "for_program": true, "stream": true}`
    Then the result has `{"stdout": "made-up-12345 A_KEY=made-up-3\n", "stdout_bytes": 30}`
    And the host is notified of "output" with `{"data": "made-up-12345 A_KEY=made-up-3\n"}`
    And the text does not say `made-up`

  Scenario Outline: With <settings>, a program gets masks for variables' values only
    Given the settings `<settings>`
    When the host calls "shell" with `{"arguments": {"command": "echo $DEMO_TOKEN A_KEY=made-up-3"}, "for_program": true, "stream": true}`
    Then the result has `{"stdout": "[redacted $DEMO_TOKEN] A_KEY=made-up-3\n"}`
    And the host is notified of "output" with `{"data": "[redacted $DEMO_TOKEN] A_KEY=made-up-3\n"}`

    Examples:
      | settings        |
      | --preset coding |
      | --redact OTHER  |

  Scenario: The command line passes output on as it is
    When the operator runs `shellhelper run 'cat .env' >copy 2>&1`
    Then the check `cmp .env copy` passes

  Scenario: An empty list ends all masking
    Given the settings `--redact=`
    When the model runs `echo $DEMO_TOKEN; cat .env`
    Then the text does not say `redacted`

  Scenario: A program gets long output whole, while its text is cut
    When the host calls "shell" with `{"arguments": {"command": "seq 20000"}, "for_program": true}`
    Then the result has `{"stdout": "1\n…\n9999\n10000\n10001\n…\n20000\n", "stdout_bytes": 108894, "truncated": false, "stdout_file": null}`
    And the text does not say `10001`

  Scenario Outline: A marker stands on a line of its own at a cut, but not in the raw bytes
    When the host calls "shell" with `{"arguments": {"command": "printf 0123456789"}, "max_output": 4, "raw": true, "for_program": <for a program>}`
    Then the result has `{"stdout": "01\n[… 6 bytes cut …]\n89", "stdout_raw": "MDE4OQ==", "truncated": true, "dropped_bytes": 6}`

    Examples:
      | for a program |
      | true          |
      | false         |

  @heavy
  Scenario: Past 16 MiB, a program's output is cut too
    When the host calls "shell" with `{"arguments": {"command": "yes | head -c 20971520"}, "for_program": true}`
    Then the result has `{"stdout": "y\n…y\n[… 4194304 bytes cut …]\ny\n…", "truncated": true, "dropped_bytes": 4194304}`
