@no-sandbox
Feature: Restricted systems
  In a sandbox or an emulator, commands run where they can. Otherwise the call names what is missing, and says
  that a retry will not help.

  Scenario Outline: With no files in memory, <shell> gets its command and saves its state through TMPDIR
    Given the settings `--shell <shell>`
    And the system denies memfd_create
    And a session "state" with `{"persistent": true}`
    When the model runs `export COLOUR=red`
    And the model runs `echo $COLOUR`
    Then the result has `{"text": "red\n"}`
    And the check `test -z "$(find ../tmp -type f)"` passes

    Examples:
      | shell |
      | bash  |
      | dash  |

  Scenario: With no files in memory and no TMPDIR, the failure is final
    Given the system denies memfd_create
    And the helper is started with `env TMPDIR={{work}}/nowhere`
    When the model runs `true`
    Then the call cannot start
    And the text says `in memory (operation not permitted) or in the temporary folder…no such file…tell the user`

  @no-race
  @needs-unshare
  Scenario: With no /proc, the failure is final
    Given the helper has its own mounts, after `mount -t tmpfs tmpfs /proc`
    When the model runs `true`
    Then the call cannot start
    And the text says `/proc is not mounted…tell the user`

  @needs-unshare
  Scenario: Another namespace's /proc is refused
    Given the helper is started with `unshare --map-current-user --pid --fork --kill-child`
    When the model runs `true`
    Then the call cannot start
    And the text says `another PID namespace…tell the user`
    When the host closes the helper's stdin
    Then the helper exits with 0

  @no-race
  @needs-qemu
  Scenario: Under an emulator, a keeper is still our own program
    Given the helper is started as `exec qemu-$(uname -m) "$(command -v shellhelper)" serve`
    When the model runs `echo hi; exit 3`
    Then the result has `{"stdout": "hi\n", "exit_code": 3}`
    When `sleep 100 | cat` times out while "sleep" is in the state "sleeping"
    Then 0 "sleep" are running

  Scenario: With no subreaper, the text admits that a daemon may be left
    Given the system denies prctl
    When the host calls "info"
    Then the result has `{"containment": "portable"}`
    When `sleep 100` times out while "sleep" is in the state "sleeping"
    Then the text says `cannot trace a daemon…may still be running`
    And no process is left

  @no-race
  @needs-unshare
  Scenario Outline: With no subreaper, the shell's group is ended even when <fault>: <command>
    Given the settings `--kill-grace 0.2`
    And the system denies prctl
    And <fault>
    When the model starts `<command>`
    And 2 "sleep" are running
    And the host cancels the call
    Then the call is cancelled
    And the text says `may still be running`
    And 0 "sleep" are running
    And 0 "bash" are running

    Examples:
      | fault                                     | command                                |
      | the system denies getdents64              | sleep 100 & sleep 100                  |
      | the system denies getdents64              | (trap '' TERM; sleep 100) & sleep 100  |
      | the helper's /proc shows only its program | trap '' TERM; (sleep 100 &); sleep 100 |
      | the helper's /proc shows only its program | (trap '' TERM; sleep 100) & sleep 100  |

  Scenario: With a subreaper that cannot list processes, the shell's group is ended
    Given the system denies getdents64
    When the model starts `(sleep 100 &); sleep 100`
    And 2 "sleep" are running
    And the host cancels the call
    Then the call is cancelled
    And no process is left

  Scenario: A survivor that cannot be listed is admitted
    Given the settings `--kill-grace 0.2`
    And the system denies getdents64
    When the model starts `setsid sleep 100 & wait`
    And a "sleep" is running
    And the host cancels the call
    Then the text says `Some of its processes may not have been killed`
    And the "sleep" is killed

  @root
  @needs-unshare
  Scenario Outline: A process that /proc hides is ended: <command>
    Given the settings `--kill-grace 0.2`
    And a file "hide.py" with:
      """
      import ctypes, os, signal, time
      ctypes.CDLL(None).prctl(4, 0)  # PR_SET_DUMPABLE
      signal.signal(signal.SIGTERM, signal.SIG_IGN)
      if os.fork() == 0:
          os.setsid()
          open("hidden", "w")
      time.sleep(100)
      """
    And the helper has its own mounts, after `mount -t proc -o hidepid=<level> proc /proc`
    And the helper runs as a user who is not root
    When the model starts `<command>`
    And the file "hidden" appears
    And the host cancels the call
    Then the call is cancelled
    And no process is left

    Examples:
      | level | command                       |
      | 2     | python3 hide.py; :            |
      | 2     | exec python3 hide.py          |
      | 1     | setsid python3 hide.py & wait |
