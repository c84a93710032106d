Feature: Output that fits a model
  Each stream keeps its head and tail. The rest goes to a file, and the text says where.

  Scenario: The streams are kept apart, and counted
    When the model runs `echo out; echo error >&2`
    Then the result has:
      """
      {"text": "out\n[stderr]\nerror\n", "stdout": "out\n", "stderr": "error\n",
       "stdout_bytes": 4, "stderr_bytes": 6, "truncated": false, "stdout_file": null}
      """

  Scenario: Merged streams keep their exact order
    Given the settings `--merge-streams`
    When the model runs `echo 1; echo 2 >&2; echo 3`
    Then the result has `{"stdout": "1\n2\n3\n", "stderr": ""}`

  Scenario: Long output keeps both ends, and the whole is in a private file until the helper exits
    When the model runs `echo FIRST; seq 500000; echo LAST`
    Then the result has `{"stdout": "FIRST\n1\n…\n500000\nLAST\n", "truncated": true, "stdout_bytes": 3388906, "dropped_bytes": 3356138}`
    And the text says `FIRST…Lines 5-499995 are left out…{{stdout_file}}…LAST`
    And the text does not say `{{work}}`
    And the check `(echo FIRST; seq 500000; echo LAST) | cmp - {{stdout_file}}` passes
    And the check `test $(stat -c %a {{stdout_file}}) = 600` passes
    When the host closes the helper's stdin
    Then the helper exits with 0
    And the check `test ! -e {{stdout_file}}` passes

  Scenario: Output is cut between characters
    Given the settings `--max-output 8`
    When the model runs `printf 一二三四五 >&2`
    Then the result has `{"stderr": "一\n[… 9 bytes cut …]\n五", "stderr_bytes": 15, "dropped_bytes": 9, "stderr_file": "…"}`

  Scenario: The operator can turn the file off
    Given the settings `--max-spill 0`
    When the model runs `seq 500000`
    Then the result has `{"truncated": true, "stdout_file": null}`

  Scenario: A full disk loses the file, not the call
    Given the helper is started as `ulimit -f 2048; exec shellhelper serve`
    When the model runs `seq 500000; echo LAST`
    Then the result has `{"exit_code": 0, "stdout": "1\n…LAST\n", "stdout_file": null}`
    And the text says `could not be saved`

  Scenario: Endless output ends at the deadline, and its file is capped
    Given the settings `--max-spill 40000`
    When `yes` times out while "yes" is in the state "…"
    Then no process is left
    And the check `test $(stat -c %s {{stdout_file}}) = 40000` passes

  @memory @heavy
  Scenario: A flood takes flat memory
    When the model runs `head -c 1073741824 /dev/zero`
    Then the result has `{"stdout_bytes": 1073741824, "exit_code": 0}`
    And the helper and its keepers have stayed under 40 MiB

  Scenario: Bad bytes and NUL stay out of the text
    When the model runs `printf 'a\377b\000c'`
    Then the result has `{"stdout": "a\ufffdb\u0000c", "stdout_bytes": 5}`
    And the text is plain
    And the text says `b␀c`

  Scenario: The text has the last state of a progress bar, and stdout has it as written
    When the model runs `printf '\033[32m10%%\033[0m\r\033[32m100%%\033[0m\n'`
    Then the result has `{"text": "100%\n", "stdout": "\u001b[32m10%\u001b[0m\r\u001b[32m100%\u001b[0m\n"}`

  Scenario: What a child prints after its shell has exited is read from the job
    When the model runs `(cat gate; echo late) & echo early`
    Then the result has `{"stdout": "early\n"}`
    When the gate is opened
    And the model waits for the job
    Then the result has `{"stdout": "late\n"}`

  Scenario: What a child prints just as its shell exits is not lost
    When the model runs `(sleep 0.05; echo late) & echo early`
    Then the call and its job, if any, print `"early\nlate\n"`

  Scenario: A host can have output as it comes
    When the host sends `{"jsonrpc":"2.0","id":"live","method":"shell","params":{"stream":true,"arguments":{"command":"echo one; echo warn >&2; cat gate; echo two"}}}`
    Then the host is notified of "output" with `{"id": "live", "stream": "stdout", "data": "one\n"}`
    And the host is notified of "output" with `{"id": "live", "stream": "stderr", "data": "warn\n"}`
    When the gate is opened
    Then the host is notified of "output" with `{"id": "live", "stream": "stdout", "data": "two\n"}`
    And the call "live" is answered
    And the result has `{"stdout": "one\ntwo\n", "dropped_notifications": null}`

  Scenario: A slow host loses notifications, which are counted, and never the result
    Given the host stops reading
    When the host sends `{"jsonrpc":"2.0","id":"live","method":"shell","params":{"stream":true,"arguments":{"command":"seq 900000; touch printed"}}}`
    And the file "printed" appears
    And the host reads again
    Then the call "live" is answered
    And the result has `{"stdout": "1\n…900000\n", "dropped_notifications": "…"}`

  Scenario: The files of jobs that nobody reads make room for new output
    Given the settings `--max-spill 100000`
    And the model runs `seq 100000; touch first; exec sleep 100` in the background
    And the file "first" appears
    And the `job-[0-9a-f]+` in the text is remembered as "oldest"
    And the model calls shell 15 times with `{"command": "seq 100000; exec sleep 100", "background": true}`
    And 16 "sleep" are running
    When the model runs `seq 10000`
    Then the check `seq 10000 | cmp - {{stdout_file}}` passes
    When the model calls shell_job with `{"action": "read", "job": "{{oldest}}"}`
    Then the result has `{"truncated": true, "stdout_file": null}`
    And the text says `could not be saved`

  # The bound is 40 MiB + 256 * (256 KiB + 24 * 32 KiB) + 100 * 32 KiB. JSON may spell each of these bytes with six.
  # The errors among the tags fill each call's digest.
  @memory @heavy
  Scenario: Calls at once take memory within the documented bound
    Given the operator has run `head -c 50000 /dev/zero | tr '\0' '\1' >noise`
    And the operator has run `tr '\1' '<' <noise | fold -w 180 | nl | sed '1~12s/^/error: /' | tr 0-9 a-j | head -c 50000 >tags`
    When the model starts `cat tags; cat noise >&2; echo >>printed; exec cat gate` 256 times
    And soon the check `test $(wc -l <printed) = 256` passes
    And 256 "cat" are running
    And the gate is opened
    Then 256 calls are answered with `{"stdout_bytes": 50000, "stderr_bytes": 50000}`
    And the helper and its keepers have stayed under 299 MiB
