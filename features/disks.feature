Feature: Disks that fill or hang
  A disk's trouble costs the file on it, and never a call. Each mount is in the helper's own namespace. A disk
  that hangs is made with /dev/fuse, which may be open to root alone.

  @no-sandbox
  @needs-unshare
  Scenario: A line that a full disk cuts short is taken back
    Given the settings `--audit-log disk/audit.jsonl`
    And the helper has a disk of 64 KiB at "disk"
    When the model runs `cat /dev/zero >disk/filler`
    And the model runs `: {{9000 times x}}`
    And the model runs `rm disk/filler`
    And the model runs `cp disk/audit.jsonl copy.jsonl`
    Then the file "copy.jsonl" has these lines, in order:
      """
      {"event": "command_start", "call": 1}
      {"event": "command_start", "call": 4}
      """
    And soon the check `grep -q 'cannot add to the audit log.*no space' ../log` passes

  @needs-unshare
  Scenario: A full TMPDIR loses the file and gives its room back
    Given the helper has a disk of 256 KiB at "../tmp"
    When the model runs `seq 500000`
    Then the result has `{"exit_code": 0, "stdout": "1\n…500000\n", "stdout_file": null}`
    When the model runs `seq 20000`
    Then the result has `{"stdout_file": "…"}`

  @no-sandbox
  @needs-unshare
  Scenario Outline: A TMPDIR that is <state> costs no command, state or terminal
    Given the helper has a disk of 64 KiB at "../tmp"
    And the helper is started with `env TMPDIR={{work}}/../<folder>`
    And a session "state" with `{"persistent": true}`
    And the model runs `cat /dev/zero >../tmp/filler`
    When the model runs `export COLOUR=red; seq 100000`
    Then the result has `{"exit_code": 0, "stdout": "1\n…100000\n", "stdout_file": null}`
    And the text says `could not be saved`
    When the model calls shell with `{"command": "printf $COLOUR", "tty": true}`
    Then the result has `{"stdout": "red"}`

    Examples:
      | state   | folder  |
      | full    | tmp     |
      | missing | nowhere |

  @root @no-sandbox
  @needs-unshare
  Scenario: A TMPDIR that hangs holds up no call, deadline or exit
    Given the helper has a disk that hangs at "../tmp"
    When the model runs `seq 500000`
    Then the result has `{"exit_code": 0, "stdout": "1\n…500000\n", "stdout_file": null}`
    And the text says `could not be saved`
    When the model calls shell with `{"command": "yes", "timeout": 0.5}`
    Then the call is stopped
    When the host closes the helper's stdin
    Then the helper exits with 0

  @root @no-sandbox
  @needs-unshare
  Scenario: An audit log on a disk that hangs holds up no call or exit
    Given the settings `--audit-log disk/audit.jsonl --audit-failure continue`
    And the helper has a disk that hangs at "disk"
    When the model calls shell 30 times with `{"command": "true"}`
    And the host closes the helper's stdin
    Then the helper exits with 0
    And the check `grep -q 'bytes of the audit log are lost' ../log` passes

  @root
  @needs-unshare
  Scenario: A transcript folder on a disk that hangs loses only the transcript
    Given the settings `--transcript-dir disk/transcripts`
    And the helper has a disk that hangs at "disk"
    And a session "short" with `{"budget": 0.5}`
    When the model runs `sleep 100`
    And the host closes the session
    Then the result has `{"cause": "budget", "transcript": null}`
    And soon the check `grep -q 'cannot save a transcript: the disk does not answer' ../log` passes

  @root
  @needs-unshare
  Scenario: A session's folder that hangs fails the call, and the advised cwd gets out of it
    Given a persistent session whose folder has begun to hang
    When the model calls shell with `{"command": "true", "timeout": 0.5}`
    Then the call cannot start
    And the text says `"{{work}}/app" gave no answer…Send a "cwd" on another file system`
    When the model calls shell with `{"command": "cd /usr", "cwd": "/"}`
    And the model runs `pwd`
    Then the result has `{"stdout": "/usr\n"}`

  @root
  @needs-unshare
  Scenario: A helper whose threads wait for a disk that hangs still gets its signals
    Given the helper has a disk that hangs at "disk"
    When the host starts "session.open" with `{"cwd": "disk/a"}` 30 times
    And the host calls "session.open" with `{"cwd": "disk/a"}`
    And the helper gets SIGTERM
    Then the helper exits with 143

  @root
  @needs-unshare
  Scenario Outline: A session's folder that hangs does not delay it when <event>
    Given a persistent session whose folder has begun to hang
    When the model starts `true` as "stuck"
    And a "shellkeeper" is running
    And <event>
    Then the call "stuck" is answered
    And the call is cancelled
    And the text says `nothing ran`
    When the host closes the helper's stdin
    Then the helper exits with <status>

    Examples:
      | event                       | status |
      | the host cancels the call   | 0      |
      | the host closes the session | 0      |
      | the helper gets SIGTERM     | 143    |

  @root
  @needs-unshare
  Scenario: A session cannot be opened in a folder that hangs
    Given the helper has a disk that hangs at "disk"
    When the host calls "session.open" with `{"persistent": true, "cwd": "disk"}`
    Then the call cannot start
    And the text says `gave no answer`
    When the helper gets SIGTERM
    Then the helper exits with 143
