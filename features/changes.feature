Feature: What a command changed
  Under track_changes, a reply says which files of the workspace the command deleted, modified and created.

  Background:
    Given the settings `--track-changes`
    And the operator has run `mkdir src; for n in 1 2 3 4 5 6; do echo "name $n" > src/f$n.py; done; echo notes > notes.txt`

  Scenario: It is on under the preset, and otherwise off
    When the operator runs `shellhelper run 'touch a'; shellhelper run --preset coding 'touch b'`
    Then the result has `{"stderr": "…[Created \"b\".]\n"}`
    And the check `shellhelper changes | grep -c touch | grep -x 1` passes

  Scenario: A few files are named, deletions first
    When the model runs `touch new; echo more >> src/f1.py; rm notes.txt; echo done`
    Then the result has `{"changes": {"id": "…", "deleted": ["notes.txt"], "modified": ["src/f1.py"], "created": ["new"], "unsaved": [], "count": 3}}`
    And the text says `done…[Deleted "notes.txt"; modified "src/f1.py"; created "new". To undo: shellhelper undo …]`

  Scenario: Many files are counted by folder, and a host gets the first 100
    When the model runs `sed -i s/name/title/ src/*; mkdir out; cd out; touch $(seq 150)`
    Then the text says `[Exit code 0, and no output.]…[Modified 6 files (in "src/"); created 150 files (in "out/"). To undo: `
    And the result has `{"changes": {"count": 156}}`
    And the host got 100 created paths

  Scenario: A silent command that changed nothing says so
    When the model runs `sed -i s/absent/x/ src/*; touch notes.txt`
    Then the result has `{"text": "[Exit code 0, and no output.]\n[No file in the workspace changed.]\n", "changes": {"id": null, "count": 0, "modified": []}}`

  Scenario: A command that only reads gets no note
    When the model runs `cat notes.txt`
    Then the result has `{"text": "notes\n", "changes": {"id": null}}`

  Scenario: What is not looked at is not said to be unchanged
    Given the operator has run `mkdir -p node_modules/pad; touch node_modules/pad/index.js`
    When the model runs `rm node_modules/pad/index.js`
    Then the text says `No file in the workspace changed, not counting "node_modules", which undo does not cover.`
    When the model runs `rm -r node_modules`
    Then the text says `[Deleted "node_modules/", which a tool can rebuild and undo cannot.]`

  Scenario Outline: A stopped command says what it had changed
    When `<command>; sleep 100` times out while "sleep" is in the state "sleeping"
    Then the text says `<note>`
    And the text does not say `check its effects`

    Examples:
      | command             | note                                          |
      | echo $$ > half      | Before it was ended, it … "half".             |
      | echo x > ../outside | [No file in the workspace changed.]           |

  Scenario: What changed between calls is not blamed on the next, and is saved before it
    When the model runs `true`
    And the operator has run `echo edited > notes.txt; rm src/f1.py`
    And the model runs `rm notes.txt`
    Then the result has `{"changes": {"deleted": ["notes.txt"], "count": 1}}`
    When the model runs `shellhelper undo >/dev/null; cat notes.txt; ls src/f1.py`
    Then the result has `{"stdout": "edited\n", "exit_code": 2}`

  Scenario: A job's changes are reported when it ends
    When the model runs `cat gate; rm notes.txt; cat gate` in the background
    Then the result has `{"changes": null}`
    When the gate is opened
    And soon the check `test ! -e notes.txt` passes
    And the model runs `touch mine`
    Then the result has `{"changes": {"created": ["mine"], "count": 1}}`
    And the text says `This or another command that ran at the same time created "mine".`
    When the gate is opened
    And the model waits for the job
    Then the result has `{"changes": {"deleted": ["notes.txt"], "count": 1}}`
    And the text says `While job-… ran, it or something else deleted "notes.txt". To undo: `

  Scenario: The next reply tells what a job changed that has ended unseen
    When the model runs `cat gate; rm notes.txt` in the background
    And the gate is opened
    And the host waits until no command is running
    And the model runs `echo hi` until the text says `While job-… ran, it or something else deleted "notes.txt".`
    And the model runs `cat src/f1.py`
    Then the result has `{"text": "name 1\n", "changes": {"id": null}}`

  Scenario: Whatever overwrites a file says how to undo that, however small it is
    When the model runs `echo first | tee new`
    Then the result has `{"text": "first\n[Created \"new\".]\n"}`
    When the model runs `echo second > new`
    Then the text says `[Modified "new". To undo: shellhelper undo `
    When the model runs `sed s/second/third/ new > new; echo more >> notes.txt`
    Then the text says `[Emptied "new"; modified "notes.txt". To undo: shellhelper undo `
    And the result has `{"changes": {"modified": ["new", "notes.txt"]}}`

  Scenario: What a shell changed comes with its call, and what its children change with their job
    When the model runs `touch first; (cat gate; touch second) &`
    Then the result has `{"changes": {"created": ["first"], "count": 1}}`
    When the gate is opened
    And the model waits for the job
    Then the result has `{"changes": {"created": ["second"], "count": 1}}`

  Scenario: A command of another helper ran at the same time
    When the model starts `touch ../tmp/started; cat gate`
    And the file "../tmp/started" appears
    And the operator has run `shellhelper run --track-changes 'rm notes.txt'`
    And the gate is opened
    Then the text says `This or another command that ran at the same time deleted "notes.txt".`

  Scenario: Each session has the folder in which it started
    Given a session "inner" with `{"cwd": "src", "persistent": true}`
    When the model runs `cd ..; rm notes.txt src/f1.py`
    Then the result has `{"changes": {"deleted": ["f1.py"], "count": 1}}`
    When the model runs `shellhelper undo; test -e src/f1.py`
    Then the result has `{"exit_code": 0}`
    When the host closes the session
    Then soon the check `cd src && shellhelper changes | grep -q 'shellhelper undo'` passes

  Scenario: A command that cannot start is not taken for one that still runs
    When the model calls shell with `{"command": "true", "cwd": "absent"}`
    And the model runs `touch a`
    Then the text says `[Created "a".`

  Scenario: Git's own files are saved but not listed
    Given the operator has run `git init -q`
    When the model runs `git add .`
    Then the result has `{"changes": {"id": "…", "count": 0, "created": []}}`
    And the text says `In the workspace, only files inside .git changed.`

  @no-sandbox
  Scenario: Our own files and hidden paths are left out, and a secret stays out of the list
    Given the settings `--audit-log audit.jsonl --hidden notes.txt`
    And the helper is started with `env MY_TOKEN=made-up-value-123`
    When the model runs `echo more >> notes.txt; touch a # made-up-value-123`
    Then the result has `{"changes": {"created": ["a"], "count": 1}}`
    And the check `grep -rq 'name 1' ~/.cache/shellhelper/undo && ! grep -rqE '^notes|made-up' ~/.cache/shellhelper/undo` passes
    And the check `test "$(stat -c %a ~/.cache/shellhelper/undo)" = 700` passes

  Scenario: With max_undo 0 it only reports
    Given the settings `--max-undo 0`
    When the model runs `rm notes.txt`
    Then the result has `{"changes": {"deleted": ["notes.txt"], "unsaved": ["notes.txt"]}}`
    And the text says `[Deleted "notes.txt".]`

  Scenario: What could not be saved is said in the same reply
    Given the settings `--max-undo 100000`
    And the operator has run `head -c 200000 /dev/zero > big.db`
    When the model runs `rm big.db notes.txt`
    Then the result has `{"changes": {"unsaved": ["big.db"]}}`
    And the text says `Not saved, so undo cannot bring back: "big.db". To undo: `

  @no-sandbox
  Scenario: In a home folder it turns itself off, with one note
    Given the settings `--cwd ~`
    When the model runs `echo one`
    Then the result has `{"changes": null}`
    And the text says `Changes to files are not tracked and cannot be undone here, because the workspace is a home folder.`
    When the model runs `echo two`
    Then the result has `{"text": "two\n", "changes": null}`

  @no-sandbox @root @needs-unshare
  Scenario: A disk that hangs costs the report, and not the call
    Given the helper has a disk that hangs at "disk"
    When the model runs `echo hi`
    Then the result has `{"stdout": "hi\n", "changes": null}`
    And the text says `The workspace was still being read`

  Scenario: A change is listed with its command, and shown as a diff
    When the model runs `sed -i s/name/title/ src/f1.py; chmod 755 src/f1.py; rm notes.txt; mkdir empty; ln -s src link; printf '\0' > data; git init -q`
    And the change is remembered as "change"
    And the model runs `shellhelper changes`
    Then the result has `{"stdout": "{{change}} … 1 deleted, 1 modified, 4 created  sed -i s/name/title/…"}`
    When the model runs `shellhelper changes {{change}}`
    Then the text says `created .git: a folder…created data: 1 bytes, mode …, binary…created empty: a folder…created link: a link to src`
    And the result has `{"stdout": "…--- a/notes.txt\n+++ /dev/null\n…-notes\n…mode 755\n--- a/src/f1.py\n+++ b/src/f1.py\n…-name 1\n+title 1\npaths inside .git: …"}`

  Scenario: A secret in a diff is masked
    Given the operator has run `echo API_TOKEN=madeup7Fq2LxW9rT4 > .env`
    When the model runs `sed -i s/7F/8G/ .env`
    And the change is remembered as "change"
    And the model runs `shellhelper changes {{change}}`
    Then the result has `{"stdout": "…-API_TOKEN=[redacted secret]\n+API_TOKEN=[redacted secret]\n"}`
