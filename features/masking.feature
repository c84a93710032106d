Feature: Masking the variables that the operator lists, and the record

  Background:
    Given the helper is started with `env DEMO_TOKEN=made-up-12345 SHORT_TOKEN=true OPENAI_API_KEY=sk-made-up`
    And the settings `--redact '*_token,*_KEY' --audit-log ~/audit`

  Scenario: A value is masked in the result, the stream and the log
    When the host calls "shell" with `{"arguments": {"command": "echo $DEMO_TOKEN $SHORT_TOKEN; echo made-up-12345 sk-made-up >&2"}, "stream": true}`
    Then the result has `{"stdout": "[redacted $DEMO_TOKEN] true\n", "stderr": "[redacted $DEMO_TOKEN] [redacted $OPENAI_API_KEY]\n"}`
    And the text does not say `made-up`
    And the host is notified of "output" with `{"data": "[redacted $DEMO_TOKEN] true\n"}`
    When the model calls shell with `{"cmd": "echo made-up-12345"}`
    Then the check `grep -q redacted ~/audit && ! grep made-up ~/audit` passes

  Scenario: A value that comes in two pieces is in neither reply
    When the model runs `printf 'a made-up-'; touch half; cat gate; echo 12345` in the background
    And the file "half" appears
    And the model reads the job
    Then the text does not say `made`
    When the gate is opened
    And the model waits for the job
    Then the result has `{"stdout": "…[redacted $DEMO_TOKEN]\n"}`

  Scenario: No cut leaves a part of a value, and the saved file has none
    Given the settings `--max-output 20`
    When the model runs `for i in $(seq 100); do printf $DEMO_TOKEN; done`
    Then the text does not say `made`
    And the text does not say `2345`
    And the check `grep -q redacted {{stdout_file}} && ! grep made {{stdout_file}}` passes

  Scenario Outline: Saved output with masks is read, and not copied: <command>
    Given the operator has run `echo DB_KEY=made-up-2 >.env`
    When the model runs `<command>; seq 20000`
    Then the text says `The saved file has masks in place of secrets, so never copy from it`
    And the `p '(.*)'\]` in the text is remembered as "file"
    When the model runs `head -n 1 '{{file}}' >.env`
    Then the call is refused
    And the check `grep -q made-up-2 .env` passes
    When the model runs `head -n 1 '{{file}}' 2>&1`
    Then the text says `[redacted `

    Examples:
      | command                |
      | cat .env               |
      | . ./.env; echo $DB_KEY |

  Scenario: Saved output with no mask may be copied
    When the model runs `seq 20000`
    Then the text does not say `never copy`
    When the model runs `cp '{{stdout_file}}' copy`
    Then the check `seq 20000 | cmp - copy` passes

  Scenario: A value that was masked by its name stays masked without it
    Given the operator has run `echo 'password: madeUp4x7q9' >app.yml`
    When the model runs `cat app.yml`
    And the model runs `cut -d ' ' -f 2 app.yml`
    Then the result has `{"stdout": "[redacted secret]\n"}`

  Scenario: Output that ends within a value ends in its mask
    When the model runs `printf %.11s $DEMO_TOKEN`
    Then the result has `{"stdout": "[redacted $DEMO_TOKEN]"}`

  Scenario: A value that colours had broken up is not whole in the text
    When the model runs `echo $DEMO_TOKEN | grep --color=always up`
    Then the result has `{"text": "[redacted $DEMO_TOKEN]\n…"}`

  Scenario: A value is masked on a screen where an editor wraps it or the cursor stands in it
    When the model calls shell with `{"command": "tput smcup; printf '%s\\033[2;1H%s\\033[2;3H' ${DEMO_TOKEN:0:6} ${DEMO_TOKEN:6}; read", "tty": true, "until": "345"}`
    Then the text says `[redacted $DEMO_TOKEN]`
    And the text does not say `345`

  Scenario: A call's own variables, and those that a session exported, are masked
    Given a session "state" with `{"persistent": true}`
    When the model runs `export NEW_KEY=$(echo other-secret | rev)`
    And the model runs `echo $NEW_KEY`
    Then the result has `{"stdout": "[redacted $NEW_KEY]\n"}`
    When the host calls "shell" with `{"arguments": {"command": "echo $MY_TOKEN"}, "env": {"MY_TOKEN": "from-the-host"}, "raw": true}`
    Then the result has `{"stdout": "[redacted $MY_TOKEN]\n", "stdout_raw": "ZnJvbS10aGUtaG9zdAo="}`

  Scenario: A wait for any job masks that job's own variables
    When the host calls "shell" with `{"arguments": {"command": "cat gate; echo $MY_TOKEN | grep --color=always the", "background": true}, "env": {"MY_TOKEN": "from-the-host"}}`
    And the gate is opened
    And the model calls shell_job with `{"action": "wait"}`
    Then the text says `[redacted $MY_TOKEN]`

  Scenario: A process's command line is masked before it is cut
    Given the helper is started with `env DB_URL=db://me:made-up-password@localhost/a-name-that-is-long-enough-to-be-cut`
    And the settings `--redact DB_URL`
    When the model calls shell with `{"command": "sh -c 'echo up; read line' $DB_URL", "background": true}`
    And the model waits for the job to print `up`
    And the model calls shell_job with `{"action": "wait", "job": "{{job}}", "timeout": 0.5}`
    Then the text says `read line [redacted $DB_URL]`
    And the text does not say `made-up`

  Scenario: A transcript is masked
    Given a session "short" with `{"budget": 2}`
    When the model runs `echo made-up-12345; sleep 100`
    Then the check `grep -rq redacted ~/.cache && ! grep -r made-up ~/.cache` passes

  Scenario: Nothing runs unlogged
    When the model runs `cat >typed` in the background
    And the operator has run `ln -sf /dev/full ~/audit`
    And the model writes `hi\n` to the job
    Then the text says `nothing may run unlogged`
    When the model runs `touch ran`
    Then the call cannot start
    When the host calls "write_file" with `{"path": "ran", "size": 0}`
    Then the call cannot start
    And the check `! test -e ran -o -s typed` passes
