Feature: Secrets stay out of our own words
  Where we quote a process's arguments, they are masked as output is, and so are the secrets among its own variables. A passphrase
  that is typed at a prompt is recorded only by its length.

  Background:
    Given the settings `--audit-log audit.jsonl --transcript-dir transcripts`
    And the helper is started with `env DEMO_TOKEN=made-up-1`
    And the operator has run `echo 'sleep 100; :' >client; echo made-up-2 >stored`

  Scenario Outline: A token is hidden in notes, processes, job replies and the transcript: <command>
    Given a session "work" with `{"env": {"DB_PASSWORD": "made-up-3"}}`
    When `<command>` times out while "sleep" is in the state "sleeping"
    Then the result has `{"processes": [{"command": "sh client --token [redacted $<name>]"}]}`
    And the text does not say `made-up`
    When the model runs `<command>` in the background
    And a "sleep" is running
    And the model calls shell_job with `{"action": "wait", "job": "{{job}}", "timeout": 0.1}`
    Then the result has `{"processes": [{"command": "sh client --token [redacted $<name>]"}]}`
    And the text does not say `made-up`
    When the model starts `cat gate`
    And a "cat" is running
    And the host closes the session
    Then the check `grep -q client transcripts/* && ! grep -r made-up transcripts audit.jsonl` passes

    Examples:
      | name        | command                                                     |
      | DEMO_TOKEN  | sh client --token $DEMO_TOKEN                               |
      | DEMO_TOKEN  | env -i /bin/sh -c 'exec sh client --token $0' $DEMO_TOKEN   |
      | DB_PASSWORD | sh client --token $DB_PASSWORD                              |
      | OWN_KEY     | export OWN_KEY=$(cat stored); sh client --token $OWN_KEY    |

  Scenario: An empty list ends masking in notes too
    Given the settings `--redact=`
    When `sh client --token $DEMO_TOKEN` times out while "sleep" is in the state "sleeping"
    Then the result has `{"processes": [{"command": "sh client --token made-up-1"}]}`

  Scenario: A token is hidden in the note on what is left running
    When the model runs `sh -c ': >up; read line <gate' --token $DEMO_TOKEN & until test -e up; do :; done`
    Then the text says `Still running: …--token [redacted $DE`
    And the text does not say `made-up`

  Scenario: A passphrase is recorded by its length, and a refused one not at all
    Given a session "work" with `{}`
    And the model runs `python3 -c 'import getpass; getpass.getpass()'` in the background on a terminal
    And the model waits for the job to print `Password:`
    When the model writes `made-up-4\n` to the job
    And the model waits for the job
    And the model writes `made-up-4\n` to the job
    Then the call is refused
    When the model starts `cat gate`
    And a "cat" is running
    And the host closes the session
    Then the file "audit.jsonl" has these lines, in order:
      """
      {"event": "job_input", "input_bytes": 10, "input": null}
      {"event": "refusal", "argument": "input"}
      """
    And the check `grep -q write transcripts/* && ! grep -r made-up transcripts audit.jsonl` passes

  Scenario Outline: A passphrase is recorded by its length at any prompt for one: <reader>
    Given the model runs `<reader>` in the background on a terminal
    And the model waits for the job to print `<prompt>`
    When the model writes `made-up-4\n` to the job
    Then the file "audit.jsonl" has these lines, in order:
      """
      {"event": "job_input", "input_bytes": 10, "input": null}
      """

    Examples:
      | reader                                            | prompt  |
      | read -s -e -p Word word                           | Word    |
      | stty raw -echo; printf 'Your token: '; head -c 10 | token:  |

  Scenario: A passphrase in a call with a bad argument is not recorded
    When the model calls shell_job with `{"action": "write", "job": "job-1", "input": "made-up-4\n", "until": "("}`
    Then the call is refused
    And the check `grep -q refusal audit.jsonl && ! grep made-up audit.jsonl` passes

  Scenario: What is typed at a REPL is recorded
    Given the model runs `python3 -q` in the background on a terminal
    And the model waits for the job to print `>>> $`
    When the model writes `6 * 7\n` to the job and waits for `42`
    Then the file "audit.jsonl" has these lines, in order:
      """
      {"event": "job_input", "input": "6 * 7\n"}
      """
