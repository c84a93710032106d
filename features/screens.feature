Feature: Terminals that a model can drive
  Under terminal = "xterm" a program that draws is shown as its screen, a newline presses Enter, and a write waits
  for its answer. Each program here is real.

  Background:
    Given the settings `--terminal xterm --on-stall background`
    And a file "menu.py" with:
      """
      import curses
      def choose(screen):
          curses.curs_set(0)
          curses.nonl()
          fruit, at = ["apple", "pear", "plum"], 0
          while True:
              for y, name in enumerate(fruit):
                  screen.addstr(y + 1, 2, name, curses.A_REVERSE if y == at else 0)
              key = screen.getch()
              if key in (13, 27):
                  return fruit[at] if key == 13 else "nothing"
              at += (key == curses.KEY_DOWN) - (key == curses.KEY_UP)
      print("chose", curses.wrapper(choose))
      """
    And a file "raw.py" with:
      """
      import os, tty
      tty.setraw(0)
      os.write(1, b"name? ")
      name = b""
      while not name.endswith(b"\r"):
          name += os.read(0, 1)
      print("got", name)
      """

  Scenario: Lines read as they do on the dumb terminal, however long or many
    When the model calls shell with `{"command": "echo $TERM; printf '\\033[31m%0200d\\033[m\\n' 7; seq 100", "tty": true}`
    Then the result has `{"text": "xterm\n{{199 times 0}}7\n1\n2\n…\n100\n", "notes": null}`
    When the model calls shell with `{"command": "seq 50000; echo error: in the middle; seq 50000; exit 1", "tty": true}`
    Then the text says `50001: error: in the middle`
    And the text has at most 12000 characters

  Scenario: A menu is shown with its selected row, and is driven with arrows and Enter
    When the model calls shell with `{"command": "python3 menu.py", "tty": true}`
    Then the result has `{"text": "\n  «apple»\n  pear\n  plum\n[The screen now…", "stdout": "…\u001b[?1049h…"}`
    When the model reads the job
    Then the text says `The screen has not changed`
    And the text does not say `apple`
    When the model calls shell_job with `{"action": "write", "job": "{{job}}", "input": "\u001b[B\u001b[B\u001b[A", "timeout": 60}`
    Then the result has `{"text": "\n  apple\n  «pear»\n  plum\n[The screen now…is waiting for input.]\n"}`
    When the model writes `\n` to the job and waits for `chose pear`
    Then the result has `{"matched": true}`

  Scenario: until looks at the screen, with its marks or without
    When the model calls shell with `{"command": "python3 menu.py", "tty": true, "until": "^  pear\\n  plum$"}`
    Then the result has `{"matched": true}`
    When the model writes `\u001b[B` to the job and waits for `«pear»`
    Then the result has `{"matched": true}`
    When the model writes `\u001b` to the job and waits for `chose nothing`
    Then the result has `{"matched": true}`

  Scenario: A newline presses Enter in raw mode
    Given the model calls shell with `{"command": "python3 raw.py", "tty": true}`
    When the model writes `app\n` to the job and waits for `got.*\n`
    Then the text says `got b'app\r'`

  Scenario: The dumb terminal sends a newline as it is, and says when the program may want a carriage return
    Given the settings `--terminal dumb`
    And the model calls shell with `{"command": "python3 raw.py", "tty": true}`
    When the model writes `app\n` to the job
    Then the text says `write \r`
    When the model writes `\r` to the job and waits for `got.*\n`
    Then the text says `got b'app\n\r'`

  Scenario: A query is answered
    When the model calls shell with `{"command": "stty raw -echo; printf 'ab\\033[6n'; head -c 6 | tr -d '\\033'", "tty": true, "until": "R"}`
    Then the text says `ab[1;3R`

  @needs-sqlite3
  Scenario: A write with a timeout returns when the program reads again
    Given the model calls shell with `{"command": "sqlite3", "tty": true}`
    When the model calls shell_job with `{"action": "write", "job": "{{job}}", "input": ".shell sleep 2\nselect 6 * 7;\n", "timeout": 600}`
    Then the result has `{"text": "…42\nsqlite> \n…", "verdict": "prompt"}`
    When the model calls shell_job with `{"action": "write", "job": "{{job}}", "input": ".shell sleep 100\n", "timeout": 0.5}`
    Then the text says `This wait ended at its timeout of 0.5 s`

  Scenario: A write with no timeout waits for a slow answer too
    Given the model runs `read; sleep 1.5; echo late; read` in the background
    When the model writes `\n` to the job
    Then the text says `late`

  Scenario: A write to a server that takes keys returns when that reads again
    Given the settings `--stall-time 1000`
    And a file "server.py" with:
      """
      import selectors, socket
      waits = selectors.DefaultSelector()
      for source in (0, socket.create_server(("127.0.0.1", 0))):
          waits.register(source, selectors.EVENT_READ)
      while waits.select():
          print("key", input())
      """
    And the model runs `python3 server.py` in the background on a terminal
    When the model calls shell_job with `{"action": "write", "job": "{{job}}", "input": "r\n", "timeout": 600}`
    Then the result has `{"cause": "running"}`

  Scenario: A write that gets no answer returns too
    Given the model runs `cat >/dev/null` in the background
    When the model calls shell_job with `{"action": "write", "job": "{{job}}", "input": "a\n", "timeout": 600}`
    Then the result has `{"verdict": "prompt"}`

  @no-sandbox
  Scenario: Where waits cannot be seen, a write returns after a pause in the output
    Given the helper is started with `env SHELLHELPER_TEST_PORTABLE=1`
    And the model runs `cat` in the background
    When the model calls shell_job with `{"action": "write", "job": "{{job}}", "input": "a\n", "timeout": 600}`
    Then the result has `{"stdout": "a\n", "cause": "running"}`

  Scenario: pdb is driven to the end
    Given the model calls shell with `{"command": "python3 -c 'x = 6; breakpoint(); print(x * 7)'", "tty": true}`
    When the model calls shell_job with `{"action": "write", "job": "{{job}}", "input": "!import time; time.sleep(1); x = 7; print('set', x)\n", "timeout": 600}`
    Then the result has `{"text": "…set 7\n(Pdb) \n…"}`
    When the model calls shell_job with `{"action": "write", "job": "{{job}}", "input": "c\n", "timeout": 600}`
    Then the result has `{"exit_code": 0}`

  @needs-top
  Scenario: top is one screen, however many frames it has drawn
    When the model calls shell with `{"command": "top -d 0.05 -n 20", "tty": true, "background": true}`
    And soon no process is left
    And the model waits for the job
    Then the text says `load average…PID`
    And the text has at most 5200 characters

  Scenario: A program that is stopped leaves its last screen
    Given the model runs `cat gate; trap 'tput rmcup' EXIT; tput smcup; tput cup 1 2; echo last words; touch drawn; sleep 100` in the background on a terminal
    And the gate is opened
    And the file "drawn" appears
    When the model stops the job
    Then the result has `{"text": "\n  last words\n…"}`

  @needs-vim
  Scenario: git rebase -i opens vim, and is driven to the end
    Given the operator has run `git init -q . && git config user.name a && git config user.email a@example.com && for i in 1 2 3; do echo $i >f; git add f; git commit -qm c$i; done`
    When the model calls shell with `{"command": "git rebase -i HEAD~2", "tty": true, "until": "pick .* c3"}`
    And the model writes `jcwsquash\u001b:wq\n` to the job and waits for `combination of 2 commits`
    Then the text says `▌`
    When the model writes `ggdGiboth\u001b:wq\n` to the job and waits for `Successfully rebased`
    Then the check `test "$(git log --format=%s | xargs)" = "both c1"` passes

  Scenario: A secret is masked on the screen, even when it is drawn in pieces
    Given the helper is started with `env DEMO_TOKEN=made-up-12345`
    And the settings `--redact DEMO_TOKEN`
    When the model calls shell with `{"command": "tput smcup; echo $DEMO_TOKEN; printf '%s\\033[m' ${DEMO_TOKEN:0:6} ${DEMO_TOKEN:6}; read", "tty": true}`
    Then the result has `{"text": "[redacted $DEMO_TOKEN]\n[redacted $DEMO_TOKEN]▌\n…"}`

  Scenario: The definition says how to send Escape and arrows
    When the host calls "schema"
    Then the result has `{"tools": [{}, {"function": {"parameters": {"properties": {"input": {"description": "…\\u001b Esc, \\u001b[A up…"}}}}}]}`
