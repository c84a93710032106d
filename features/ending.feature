Feature: The end of the helper
  However the helper or its host ends, no command outlives them.

  Scenario: A request can be piped in
    When the operator runs `printf %s '{"jsonrpc":"2.0","id":1,"method":"shell","params":{"arguments":{"command":"echo hi"}}}' | shellhelper serve`
    Then the result has `{"exit_code": 0, "json": {"id": 1, "result": {"text": "hi\n"}}}`

  Scenario: When stdin ends, calls under way are answered, and then jobs are ended
    Given the model runs `sleep 100` in the background
    And the model starts `cat gate; echo finished`
    When the host closes the helper's stdin
    And the gate is opened
    Then the result has `{"stdout": "finished\n"}`
    And the helper exits with 0
    And no process is left

  Scenario: Under stop_on_eof, the end of stdin ends every tree at once
    Given the settings `--stop-on-eof`
    And the model starts `sleep 100`
    And a "sleep" is running
    When the host closes the helper's stdin
    Then the call is cancelled
    And the helper exits with 0
    And no process is left

  Scenario: When stdout loses its reader, every tree is ended at once
    Given the model starts `setsid sleep 100 & wait`
    And a "sleep" is running
    When the host closes the helper's stdout
    Then the helper exits with 0
    And no process is left

  Scenario Outline: <signal> ends every call and job
    Given the model runs `sleep 100` in the background
    And the model starts `trap 'rm lock' EXIT; touch lock; sleep 100`
    And 2 "sleep" are running
    When the helper gets <signal>
    Then the call is cancelled
    And the helper exits with <status>
    And no process is left
    And the check `test ! -e lock` passes

    Examples:
      | signal  | status |
      | SIGTERM | 143    |
      | SIGINT  | 130    |
      | SIGHUP  | 129    |

  Scenario: A host that stops reading cannot keep the helper from stopping
    Given the host stops reading
    And the model starts `seq 100000 | tee /dev/stderr; sleep 100`
    And the model starts `seq 100000 | tee /dev/stderr; sleep 100`
    And 2 "sleep" are running
    When the helper gets SIGTERM
    Then the helper exits with 143

  Scenario: When the helper is killed, its keepers end every tree, let traps run and remove its files
    Given the model runs `seq 100000`
    And the model runs `(env -i setsid sleep 100 &); sleep 100` in the background
    And the model starts `trap 'echo cleaning; rm lock' EXIT; touch lock; sleep 100`
    And 3 "sleep" are running
    When the helper gets SIGKILL
    Then 0 "shellkeeper" are running
    And no process is left
    And the check `test ! -e lock && test ! -e {{stdout_file}}` passes

  Scenario: When the agent is killed, the helper and its commands end
    Given a file "agent.py" with:
      """
      import json, os, subprocess
      helper = subprocess.Popen(["shellhelper", "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
      call = {"command": "(setsid sleep 100 &); echo ready; sleep 100"}
      helper.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "shell", "params": {"arguments": call, "stream": True}}).encode() + b"\n")
      print(helper.stdout.readline(), flush=True)
      os.kill(os.getpid(), 9)
      """
    When the operator runs `python3 agent.py`
    Then the text says `ready`
    And 0 "shellhelper" are running
    And no process is left

  Scenario: A child that the helper inherited from its launcher is not the helper's to end
    Given the helper is started as `setsid cat gate >/dev/null & sleep 0.02; exec shellhelper serve`
    When the model runs `kill -KILL $PPID; sleep 100`
    Then the result has `{"cause": "crashed"}`
    And a "cat" is running
    And the gate is opened
