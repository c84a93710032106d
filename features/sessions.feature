Feature: Sessions
  A session holds the limits, folder and variables of one thread or subagent. When it is cut short, the parent
  gets what it needs to resume the work.

  Scenario: A session has its own folder and variables, which no other sees
    Given the helper is started as `COLOUR=grey SIZE=big exec shellhelper serve`
    And the operator has run `mkdir app`
    And a session "plain"
    And a session "own" with `{"cwd": "app", "env": {"COLOUR": "red", "SIZE": null, "OPENAI_API_KEY": "lent"}}`
    When the model runs `echo $PWD $COLOUR ${SIZE-unset} $OPENAI_API_KEY`
    Then the result has `{"stdout": "{{work}}/app red unset lent\n"}`
    When the host turns to the session "plain"
    And the model runs `echo $PWD $COLOUR ${SIZE-unset} $OPENAI_API_KEY`
    Then the result has `{"stdout": "{{work}} grey big\n"}`

  Scenario: A session has its own idle limit
    Given a session "patient"
    And the model starts `cat gate` as "quiet"
    And a session "strict" with `{"idle_timeout": 0.3}`
    When the model runs `sleep 100`
    Then the result has `{"cause": "idle"}`
    When the gate is opened
    Then the call "quiet" is answered
    And the call succeeds

  Scenario: A session's tool definition states its own limits
    Given a session "own" with `{"default_timeout": 45, "idle_timeout": 9, "persistent": true}`
    When the host calls "schema" with `{"session": "{{own}}"}`
    Then the text says `carry over…prints nothing for 9 s…Default: 45.`

  Scenario Outline: A session with <params> is not opened
    When the host calls "session.open" with `<params>`
    Then the call <fails>
    And the text says `<words>`

    Examples:
      | params                   | fails        | words                  |
      | {"default_timeout": -1}  | is refused   | default_timeout = -1   |
      | {"budget": 0}            | is refused   | budget = 0             |
      | {"idle_timeout": "5"}    | is refused   | idle_timeout cannot be |
      | {"env": {"A=B": "c"}}    | is refused   | "A=B"                  |
      | {"env": {"A": "\ud800"}} | is refused   | valid Unicode          |
      | {"cwd": "nowhere"}       | cannot start | {{work}}/nowhere       |

  Scenario: Closing a session gives its summary, and it takes no more calls
    Given a session "done"
    And the model runs `echo hi`
    When the host closes the session
    Then the result has `{"session": "{{done}}", "cause": "closed", "calls": 1, "last_action": "echo hi", "transcript": null}`
    When the model runs `true`
    Then the call is refused
    When the host calls "schema" with `{"session": "{{done}}"}`
    Then the call is refused
    When the host closes the session
    Then the call is refused

  Scenario: A session that is still closing takes no more calls
    Given a session "closing"
    And the model starts `trap 'cat gate' TERM; sleep 100`
    And a "sleep" is running
    When the host sends:
      """
      {"jsonrpc":"2.0","id":"first","method":"session.close","params":{"session":"{{closing}}"}}
      {"jsonrpc":"2.0","id":"second","method":"session.close","params":{"session":"{{closing}}"}}
      """
    And the model runs `true`
    Then the call is refused
    When the gate is opened
    Then the call "first" is answered
    And the result has `{"cause": "cancelled"}`
    And the call "second" is answered
    And the result has `{"cause": "cancelled"}`

  Scenario: When the budget runs out, the session's processes end and the parent gets a transcript
    When a session's budget runs out during the last of these calls:
      | shell | {"command": "sleep 100", "background": true} |
      | shell | {"command": "echo working; sleep 100"}       |
    Then the call is stopped
    And the result has `{"last_action": "echo working; sleep 100", "transcript": "…/.cache/shellhelper/transcripts/…", "suggested_timeout": null}`
    And the text says `time budget ran out…A larger timeout changes nothing`
    And soon no process is left
    And the file "{{transcript}}" has these lines, in order:
      """
      {"version": 1, "session": "{{session}}", "cause": "budget", "calls": 2, "omitted_calls": 0}
      {"call": 1, "tool": "shell", "action": "sleep 100", "cause": "running"}
      {"call": 2, "cause": "budget", "text": "working\n…"}
      """
    When the model runs `true`
    Then the call cannot start
    And the result has `{"transcript": "{{transcript}}", "last_action": "echo working; sleep 100"}`
    When the model calls shell_job with `{"action": "list"}`
    Then the call cannot start
    When the host closes the session
    Then the result has `{"cause": "budget", "calls": 2, "transcript": "{{transcript}}"}`

  Scenario: The budget also ends a wait for a job
    When a session's budget runs out during the last of these calls:
      | shell     | {"command": "echo working; sleep 100", "background": true} |
      | shell_job | {"action": "wait", "job": "{{job}}"}                       |
    Then the call is stopped
    And no process is left

  Scenario: Advice for a timeout says how little of the budget is left
    Given a session "short" with `{"budget": 59, "default_timeout": 0.1}`
    When the model runs `sleep 100`
    Then the text says `The session has only`

  Scenario: A session closed with a call under way leaves a pruned, private transcript that outlasts the helper
    Given the settings `--transcript-dir saved`
    And a session "long"
    And the model calls shell with `{"cmd": "ls"}`
    And the model calls shell 19 times with `{"command": "seq 5000"}`
    And the model starts `sleep 100` as "last"
    And a "sleep" is running
    When the host closes the session
    Then the result has `{"cause": "cancelled", "calls": 21, "last_action": "sleep 100", "transcript": "{{work}}/saved/…"}`
    And no process is left
    And the call "last" is answered
    And the call is cancelled
    When the host closes the helper's stdin
    Then the helper exits with 0
    And the check `test $(stat -c %a {{transcript}}) = 600 && test $(wc -c <{{transcript}}) -le 64000` passes
    And the check `test $(wc -L <{{transcript}}) -le 7000 && ! grep -q '"call":3,' {{transcript}}` passes
    And the file "{{transcript}}" has these lines, in order:
      """
      {"cause": "cancelled", "calls": 21}
      {"call": 1, "cause": "refused"}
      {"call": 2}
      {"call": 16}
      {"call": 17}
      {"call": 18}
      {"call": 19}
      {"call": 20}
      {"call": 21, "action": "sleep 100", "cause": "cancelled"}
      """

  Scenario Outline: A session closes with no transcript where <why>
    Given the settings `--transcript-dir '<folder>'`
    And a session "cut"
    And the model starts `sleep 100`
    And a "sleep" is running
    When the host closes the session
    Then the result has `{"cause": "cancelled", "last_action": "sleep 100", "transcript": null}`

    Examples:
      | why                 | folder     |
      | transcripts are off |            |
      | it cannot be saved  | gate/saved |
