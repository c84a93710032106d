Feature: Nothing opens on the person's screen
  No editor or passphrase prompt of the person's is started. An editor that the command names is run.

  Background:
    Given a file "repo.sh" with:
      """
      git init -q . && git config user.name A && git config user.email a@example.invalid || exit
      for n in 1 2 3; do echo $n >n && git add n && git commit -qm $n || exit; done
      printf '#!/bin/sh\ntouch opened\n' >person && printf '#!/bin/sh\nsed -i 2s/pick/fixup/ "$1"\n' >squash
      chmod +x person squash
      git config --global core.editor ./person && git config --global sequence.editor ./person
      """
    And the operator has run `sh repo.sh`

  Scenario Outline: The command's own editor wins: <git>
    Given the helper is started as `GIT_EDITOR=./person GIT_SEQUENCE_EDITOR=./person VISUAL=./person exec shellhelper serve`
    When the model runs `<git> rebase -i HEAD~2 >&2 && git rev-list --count HEAD`
    Then the result has `{"stdout": "2\n"}`
    And the check `test ! -e opened` passes

    Examples:
      | git                                            |
      | git -c sequence.editor='sed -i 2s/pick/fixup/' |
      | git -c core.editor='sed -i "2s/pick/fixup/"'   |
      | GIT_SEQUENCE_EDITOR=./squash git               |
      | GIT_EDITOR='sed -i 2s/pick/fixup/' git         |
      | VISUAL=./squash git                            |
      | EDITOR='sed -i 2s/pick/fixup/' git             |

  Scenario Outline: With no choice no editor opens, and other inherited settings hold: <inherited>
    Given the helper is started as `<inherited> exec shellhelper serve`
    When the model runs `git commit -q --amend && git rebase -qi HEAD~2 && git config my.key`
    Then the result has `{"exit_code": 0, "stdout": "kept\n"}`
    And the check `test ! -e opened` passes

    Examples:
      | inherited                                                                                                                  |
      | GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=my.key GIT_CONFIG_VALUE_0=kept GIT_CONFIG_KEY_1=core.editor GIT_CONFIG_VALUE_1=./person |
      | GIT_CONFIG_PARAMETERS="'my.key=kept' 'sequence.editor=./person'" GIT_EDITOR=./person EDITOR=./person                       |

  Scenario: A rebase says so when it passes over an editor in a config file
    Given the operator has run `rm ~/.gitconfig`
    When the model runs `git rebase -qi HEAD~2`
    Then the result has `{"exit_code": 0, "stderr": ""}`
    When the model runs `git config sequence.editor ./squash && git rebase -qi HEAD~2`
    Then the text says `the configured editor was not run…GIT_SEQUENCE_EDITOR`

  Scenario: Variables that name the person's terminal are not inherited
    Given the helper is started as `GPG_TTY=/dev/null SSH_TTY=/dev/null SUDO_TTY=/dev/null TTY=/dev/null exec shellhelper serve`
    When the model runs `printenv GPG_TTY SSH_TTY SUDO_TTY TTY`
    Then the result has `{"stdout": ""}`

  @needs-gpg @needs-pinentry-curses
  Scenario: Signing with a locked key fails at once, and draws nothing on the person's terminal
    Given a file "sign.py" with:
      """
      import os, select, subprocess
      screen, terminal = os.openpty()
      os.mkdir("keys", 0o700)
      with open("keys/gpg-agent.conf", "w") as conf:
          conf.write("s2k-count 65536\n")
      os.environ.update(GNUPGHOME=os.path.abspath("keys"), TERM="xterm")
      try:
          subprocess.run(["gpg", "-q", "--batch", "--pinentry-mode=loopback", "--passphrase=made-up",
                          "--quick-generate-key", "A <a@example.invalid>", "ed25519"], check=True)
          os.environ["GPG_TTY"] = os.ttyname(terminal)
          status = subprocess.call(["shellhelper", "run", "--timeout", "8", "git commit -S --allow-empty -m signed"])
          print("status", status, "drawn", bool(select.select([screen], [], [], 0)[0]))
      finally:
          subprocess.run(["gpgconf", "--homedir", os.environ["GNUPGHOME"], "--kill", "gpg-agent"])
      """
    When the operator runs `python3 sign.py`
    Then the result has `{"stdout": "status 128 drawn False\n", "stderr": "…failed to sign…"}`
