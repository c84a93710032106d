Feature: The operator's policy
  The model asks, and the operator decides: by flag, or in a TOML file.

  Scenario Outline: The limit is the call's, else the session's, else the static one: <source> <limit>
    Given the settings `--default-timeout <static> --max-timeout 600`
    And a session "thread" with `{"default_timeout": <session>}`
    When the model calls shell with `{"command": "true", "timeout": <call>}`
    Then the result has `{"timeout": <limit>, "timeout_source": "<source>", "timeout_clamped": false}`

    Examples:
      | call | session | static | limit | source  |
      | 70   | 80      | 90     | 70    | call    |
      | null | 80      | 90     | 80    | session |
      | null | null    | 90     | 90    | default |

    Examples: A static timeout that is set is never cut to the ceiling, and 0 is no limit
      | call | session | static | limit | source  |
      | null | null    | 9000   | 9000  | default |
      | null | null    | 0      | null  | default |

  Scenario Outline: A session's timeout of <asked> is cut to the ceiling, and says so
    Given the settings `--max-timeout 600`
    When the host calls "session.open" with `{"default_timeout": <asked>}`
    Then the result has `{"timeout": 600, "timeout_clamped": true}`
    When the host calls "shell" with `{"session": "{{session}}", "arguments": {"command": "true"}}`
    Then the result has `{"timeout": 600, "timeout_source": "session", "timeout_clamped": true}`
    And the text says `clamped to the ceiling of 600 s`

    Examples:
      | asked |
      | 9000  |
      | 0     |

  Scenario: Under over_max = clamp, a call over the ceiling runs at the ceiling, and the tool says so
    Given the settings `--max-timeout 600 --over-max clamp`
    When the model calls shell with `{"command": "echo hi", "timeout": 1e19}`
    Then the result has `{"stdout": "hi\n", "timeout": 600, "timeout_clamped": true}`
    And the text says `clamped to the ceiling of 600 s`
    When the host calls "schema"
    Then the text says `more is cut to that`
    But the text does not say `"maximum"`

  Scenario: Under allow_unlimited, a timeout of 0 is no limit, and the tool says so
    Given the settings `--default-timeout 0.1 --allow-unlimited`
    When the model calls shell with `{"command": "sleep 0.5", "timeout": 0}`
    Then the result has `{"exit_code": 0, "timeout": null, "timeout_source": "call"}`
    When the host calls "schema"
    Then the text says `0 means no limit`

  Scenario: The idle limit stops a silent command
    Given the settings `--idle-timeout 0.5`
    When the model runs `sleep 100`
    Then the call is stopped
    And the result has `{"cause": "idle", "suggested_timeout": null}`
    And the text says `0.5 s with no output…A larger timeout changes nothing`
    And no process is left

  Scenario: The idle limit never stops a slow but active command
    Given the settings `--idle-timeout 4`
    When the model runs `for i in {1..25}; do echo tick; sleep 0.2; done`
    Then the result has `{"cause": "exited", "exit_code": 0}`

  @no-sandbox
  Scenario: Letter case does not matter in a choice
    Given the operator has run `echo 'over_max = "Clamp"' >ops.toml`
    And the settings `--config ops.toml --args-mode VERBATIM --unknown-arguments Ignore --on-timeout backGround`
    When the host calls "info"
    Then the result has `{"settings": {"over_max": "clamp", "args_mode": "verbatim", "unknown_arguments": "ignore", "on_timeout": "background"}}`

  @no-sandbox
  Scenario: A flag beats the file, which beats the default
    Given a file "ops.toml" with:
      """
      max_timeout = 300
      default_timeout = 30
      """
    And the settings `--config ops.toml --default-timeout 10`
    When the host calls "info"
    Then the result has `{"settings": {"default_timeout": 10, "max_timeout": 300, "max_output": 32768}}`

  @no-sandbox
  Scenario: A file loads as people save it, with a byte-order mark, CRLF and comments
    Given the operator has run `printf '\357\273\277# ours\r\nmax_timeout = 300 # five minutes\r\n' >ops.toml`
    And the settings `--config ops.toml`
    When the host calls "info"
    Then the result has `{"settings": {"max_timeout": 300}}`

  Scenario: No file is picked up from the working directory
    Given the operator has run `echo 'max_timeout = 9000' | tee shellhelper.toml .shellhelper.toml config.toml`
    When the host calls "info"
    Then the result has `{"settings": {"max_timeout": 1800}}`

  Scenario Outline: A bad setting stops start-up: <flags> <file>
    Given the operator has run `echo '<file>' >ops.toml`
    When the operator runs `shellhelper serve <flags>`
    Then the result has `{"exit_code": 2, "stdout": ""}`
    And the text says `<words>`

    Examples:
      | flags                                | file                | words                                     |
      | --max-timeout 0                      |                     | max_timeout = 0…from 1 to 86400           |
      | --over-max maybe                     |                     | over_max = "maybe"…"refuse" or "clamp"    |
      | --on-timeout background --jobs=false |                     | on_timeout = "background" with jobs       |
      | --config ops.toml                    | kill_grace = "long" | kill_grace = "long"…ops.toml…of seconds   |
      | --config ops.toml                    | max_timout = 5      | max_timout = 5…the nearest is max_timeout |
      | --config ops.toml                    | max_timeout =       | ops.toml…line                             |
      | --config missing.toml                |                     | missing.toml…no such file                 |
      | --audit-log /dev/stdout              |                     | it must be a file, not a pipe             |
      | --audit-log nowhere/audit.jsonl      |                     | audit_log = …nowhere/audit.jsonl          |

  Scenario: Doctor shows each setting and its source, and proves clean-up on a child that escapes
    Given the operator has run `echo 'max_timeout = 300' >ops.toml`
    When the operator runs `shellhelper doctor --config ops.toml --default-timeout 0.001`
    Then the result has `{"exit_code": 0}`
    And the text says `default_timeout = 0.001  (flag)…max_timeout = 300  (file ops.toml)…kill_grace = 2  (default)`
    And the text says `Shell: /…/bash…Containment: subreaper…Clean-up: ok`
    And no process is left

  Scenario: Doctor fails where commands cannot run
    When the operator runs `shellhelper doctor --shell no-such`
    Then the result has `{"exit_code": 1}`
    And the text says `no-such (not found)…the clean-up check failed`

  Scenario: Doctor fails when the child outlives the clean-up
    Given a file "liar" with:
      """
      #!/bin/sh
      echo $PPID
      """
    And the operator has run `cp liar shell && chmod +x shell`
    When the operator runs `shellhelper doctor --shell ./shell`
    Then the result has `{"exit_code": 1}`
    And the text says `is still there`
