Feature: Approval
  The helper asks its host before each command and each write to a job.

  Background:
    Given the settings `--approve --audit-log ~/audit`

  Scenario: Nothing starts before the answer, and the wait is not counted in the timeout
    When the model starts a call of shell with `{"command": "echo", "args": ["a b"], "timeout": 2}`
    Then the host is asked to approve `{"id": 1, "tool": "shell", "command": "echo 'a b'", "input": null, "cwd": "{{work}}", "timeout": 2, "escalate": null}`
    And the helper has started no process
    When the operator has run `sleep 2.1`
    And the host answers `true`
    Then the result has `{"stdout": "a b\n"}`
    And the file "../audit" has these lines, in order:
      """
      {"event": "approval", "call": 1, "approved": true}
      {"event": "command_start", "call": 1}
      """

  Scenario Outline: The answer <answer> refuses
    When the model starts `touch ran`
    And the host is asked to approve `{}`
    And the host answers `<answer>`
    Then the call cannot start
    And the text says `Not approved; nothing ran.<words> Do not send it again`
    And the helper has started no process
    And the check `grep -q '"approved":false' ~/audit` passes

    Examples:
      | answer                                     | words                    |
      | false                                      |                          |
      | "too risky"                                | … The reason: "too risky". |
      | {"approved": true}                         |                          |
      | "error":{"code":-32601,"message":"no way"} |                          |

  Scenario: A call that is not valid is not asked about
    When the model calls shell with `{"command": "true", "timeout": -1}`
    Then the call is refused
    And no other message has come

  Scenario: A cancel ends the wait, and a late yes runs nothing
    When the model starts `touch ran`
    And the host is asked to approve `{}`
    And the host cancels the call
    Then the call is cancelled
    When the host answers `true`
    And the host calls "info"
    Then the helper has started no process

  Scenario: A host that hangs up has refused
    When the model starts `touch ran`
    And the host is asked to approve `{}`
    And the host closes the helper's stdin
    Then the call cannot start
    And the helper exits with 0

  Scenario: The wait is exempt from answer_within
    Given the settings `--answer-within 2`
    When the model starts `echo hi`
    And the host is asked to approve `{}`
    And the operator has run `sleep 2.1`
    And the host answers `true`
    Then the result has `{"cause": "exited"}`

  Scenario: An open shell does not slip past
    When the model starts a call of shell with `{"command": "sh", "background": true}`
    And the host is asked to approve `{"command": "sh"}`
    And the host answers `true`
    And the call succeeds
    And the model starts a call of shell_job with `{"action": "write", "job": "{{job}}", "input": "touch ran\n"}`
    Then the host is asked to approve `{"tool": "shell_job", "command": "sh", "input": "touch ran\n"}`
    When the host answers `false`
    Then the call cannot start
    When the model starts a call of shell_job with `{"action": "write", "job": "{{job}}", "input": "ls; echo end\n", "until": "end"}`
    And the host is asked to approve `{}`
    And the host answers `true`
    Then the result has `{"stdout": "gate\nend\n"}`

  Scenario: An escalated call runs outside the sandbox, with nothing of the session's state, and changes none
    Given a workspace sandbox
    And the settings `--preset coding`
    When the model starts `mkdir real; ln -s real link; cd link; export MARK=set; ls() { echo fake; }; touch ~/other/new`
    And the host is asked to approve `{}`
    And the host answers `true`
    Then the text says `does not allow writing…"escalate": "your reason"`
    When the model starts a call of shell with `{"command": "touch ~/other/new; echo $MARK; ls ~/other; cd /; export MARK=changed", "escalate": "to install"}`
    Then the host is asked to approve `{"escalate": "to install", "cwd": "{{work}}/real"}`
    When the host answers `true`
    Then the result has `{"stdout": "\nfile\nnew\n"}`
    When the model starts `echo $MARK $PWD; rm ~/other/new`
    And the host is asked to approve `{"escalate": null}`
    And the host answers `true`
    Then the text says `set {{work}}/link…does not allow writing`
    And the check `grep -q '"escalate":"to install"' ~/audit` passes

  Scenario: An escalated call runs only in the folder that was shown
    Given a workspace sandbox
    And the operator has run `mkdir build`
    When the model starts a call of shell with `{"command": "rm *", "cwd": "build", "escalate": "to clean"}`
    And the host is asked to approve `{"cwd": "{{work}}/build"}`
    And the operator has run `rmdir build && ln -s ~/other build`
    And the host answers `true`
    Then the text says `changed while the call waited`
    When the model calls shell with `{"command": "true", "cwd": "gone", "escalate": "to see"}`
    Then the call cannot start

  @no-sandbox
  Scenario: Without a sandbox there is nothing to escalate
    When the model calls shell with `{"command": "true", "escalate": "please"}`
    Then the call is refused

  Scenario: MCP has no approver
    When the operator runs `shellhelper mcp --approve`
    Then the text says `has no approver`
