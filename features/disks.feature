@root
Feature: Disks that fill or hang
  A disk's trouble costs the file on it, and never a call. Each mount is in the helper's own namespace.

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

  Scenario: A full TMPDIR loses the file and gives its room back
    Given the helper has a disk of 256 KiB at "../tmp"
    When the model runs `seq 500000`
    Then the result has `{"exit_code": 0, "stdout": "1\n…500000\n", "stdout_file": null}`
    When the model runs `seq 20000`
    Then the result has `{"stdout_file": "…"}`

  Scenario: A TMPDIR that hangs holds up no call, deadline or exit
    Given the helper has a disk that hangs at "../tmp"
    When the model runs `seq 500000`
    Then the result has `{"exit_code": 0, "stdout": "1\n…500000\n", "stdout_file": null}`
    And the text says `could not be saved`
    When the model calls shell with `{"command": "yes", "timeout": 0.5}`
    Then the call is stopped
    When the host closes the helper's stdin
    Then the helper exits with 0

  Scenario: An audit log on a disk that hangs holds up no call or exit
    Given the settings `--audit-log disk/audit.jsonl`
    And the helper has a disk that hangs at "disk"
    When the model calls shell 30 times with `{"command": "true"}`
    And the host closes the helper's stdin
    Then the helper exits with 0
    And the check `grep -q 'bytes of the audit log are lost' ../log` passes

  Scenario: A transcript folder on a disk that hangs loses only the transcript
    Given the settings `--transcript-dir disk/transcripts`
    And the helper has a disk that hangs at "disk"
    And a session "short" with `{"budget": 0.5}`
    When the model runs `sleep 100`
    And the host closes the session
    Then the result has `{"cause": "budget", "transcript": null}`
    And soon the check `grep -q 'cannot save a transcript: the disk does not answer' ../log` passes
