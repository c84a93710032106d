Feature: Undo
  shellhelper undo is a plain command. It takes back one change, and never loses anything.

  Background:
    Given the settings `--preset coding`
    And the operator has run `mkdir src empty; for n in 1 2 3; do echo "name $n" > src/f$n.py; done; chmod 700 src/f1.py; ln -s src link`

  Scenario Outline: The note on a deletion gives the command that undoes it, <where>
    Given <condition>
    And the workspace is remembered
    When the model runs `rm -r src empty link`
    And the `shellhelper undo \w+` in the text is remembered as "undo"
    And the model runs `export PATH=/usr/bin:/bin HOME=/nowhere; cd /`
    And the model runs `{{undo}}`
    Then the result has `{"exit_code": 0, "changes": {"created": ["empty", "link", "src/f1.py"], "count": 5}}`
    And the workspace is as it was

    @no-sandbox
    Examples:
      | where                | condition                                                |
      | with events          | the helper is started with `env`                         |
      | with walks, as macOS | the helper is started with `env SHELLHELPER_TEST_PORTABLE=1` |
      | in a sandbox         | a workspace sandbox                                      |

  Scenario: Its folder is on PATH once, and comes with a default where there is no PATH
    When the model runs `export PATH=/first:$PATH`
    And the model runs `echo "${PATH%%:*}"; echo "$PATH" | grep -o /undo/bin/`
    Then the result has `{"stdout": "/first\n/undo/bin/\n"}`
    When the model runs `unset PATH`
    And the model runs `ls src/f1.py && shellhelper changes`
    Then the result has `{"stdout": "src/f1.py\nNo changes are kept for this workspace.\n"}`

  Scenario: A person undoes the last change after the helper is gone, from any folder of the workspace
    Given the workspace is remembered
    When the model runs `rm src/*`
    And the helper gets SIGKILL
    And the operator runs `cd src; shellhelper undo`
    Then the result has `{"exit_code": 0, "stdout": "Undid … (rm src/*): 3 created. To take that back: shellhelper undo …"}`
    And the workspace is as it was

  @no-sandbox
  Scenario: A spare shell works in the folder that an undo has brought back
    When the model runs `rm -r src`
    And the model runs `shellhelper undo && cd src`
    And a spare shell waits
    And the model runs `echo $$; cat f1.py; rm f2.py`
    Then the result has `{"stdout": "{{spare}}\nname 1\n", "changes": {"deleted": ["src/f2.py"], "count": 1}}`

  Scenario: A commit that would go back with a file is named, before the undo and after it
    Given the operator has run `git init -q -b main; git config user.name a; git config user.email a@b; git commit -q --allow-empty -m one`
    When the model runs `git add src; git commit -qm two; echo slip > src/f2.py`
    Then the text says `[Modified "src/f2.py"; moved git's "main". To undo: `
    When the model runs `shellhelper undo`
    Then the text says `: 1 modified, git's main moved. To take that back: `

  Scenario: An undo is one change, which can be undone
    When the model runs `echo new > new; rm src/f1.py`
    And the workspace is remembered
    And the model runs `shellhelper undo`
    And the change is remembered as "change"
    Then the text says `To take that back: shellhelper undo {{change}}`
    When the model runs `shellhelper undo`
    Then the workspace is as it was
    And the check `test "$(shellhelper changes | wc -l)" = 3` passes

  Scenario: Inside a call, the last change is that of its own session
    Given a session "first"
    And the model runs `rm src/f1.py`
    And a session "second"
    When the model runs `shellhelper undo`
    Then the text says `this session has changed nothing`
    When the model runs `rm src/f2.py`
    And the host turns to the session "first"
    And the model runs `shellhelper changes; shellhelper undo >/dev/null; echo src/*`
    Then the result has `{"stdout": "…(not in this session)  rm src/f2.py\n…src/f1.py src/f3.py\n"}`

  Scenario: A file that has changed since is left and named, unless it is forced
    When the model runs `sed -i s/name/title/ src/*`
    And the change is remembered as "change"
    And the model runs `echo later > src/f2.py; shellhelper undo {{change}}`
    Then the result has `{"exit_code": 1}`
    And the text says `Left src/f2.py: it has changed since.…shellhelper undo --force {{change}}`
    When the model runs `echo latest > src/f2.py; shellhelper undo --force {{change}} > ../tmp/out; cat src/*; $(grep -o 'shellhelper undo.*' ../tmp/out) >/dev/null; cat src/f2.py`
    Then the result has `{"stdout": "name 1\nname 2\nname 3\nlatest\n"}`

  Scenario: The later changes that stand in the way are named
    When the model runs `echo two > src/f2.py`
    And the change is remembered as "change"
    And the model runs `echo three > src/f2.py`
    And the model runs `shellhelper undo {{change}}`
    Then the text says `Undo these later changes first…  shellhelper undo …  # echo three > src/f2.py…--force`

  Scenario: A database goes back with its log, once the program that has it open has stopped
    Given a file "../tmp/sql.py" with:
      """
      import sqlite3, sys
      db = sqlite3.connect("app.db", isolation_level=None)
      for statement in sys.argv[1:]:
          print("open", flush=True) or open("gate").read() if statement == "stay" else print(db.execute(statement).fetchall())
      db.close()
      """
    When the model calls shell with `{"command": "python3 ../tmp/sql.py 'pragma journal_mode=wal' 'create table users(n)' 'insert into users values (7)' stay", "until": "open"}`
    And the `job-\w+` in the text is remembered as "server"
    And the model runs `python3 ../tmp/sql.py 'drop table users'`
    And the change is remembered as "change"
    And the model runs `shellhelper undo --force {{change}}`
    Then the result has `{"exit_code": 1, "changes": {"id": null}}`
    And the text says `nothing was undone, since a running program has locked app.db. Stop that program`
    When the gate is opened
    And the model calls shell_job with `{"action": "wait", "job": "{{server}}"}`
    And the model runs `shellhelper undo {{change}}`
    Then the result has `{"exit_code": 1, "changes": {"id": null}}`
    When the model runs `shellhelper undo --force {{change}} >/dev/null && python3 ../tmp/sql.py 'select * from users'`
    Then the result has `{"stdout": "[(7,)]\n"}`

  Scenario: Only some paths, from the working directory or from the workspace
    When the model runs `rm -r src link`
    And the change is remembered as "change"
    And the model runs `cd empty; shellhelper undo {{change}} ../src/f1.py src/f2.py -- {{work}}/link && cd .. && echo * src/*`
    Then the result has `{"stdout": "Undid a part of …\nempty gate link src src/f1.py src/f2.py\n"}`
    When the model runs `shellhelper undo {{change}} link`
    Then the result has `{"exit_code": 0, "stdout": "Nothing to undo: …"}`

  Scenario: It never writes through a link
    When the model runs `rm src/f1.py`
    And the change is remembered as "change"
    And the model runs `mv src ../tmp/away; ln -s ../tmp/away src; shellhelper undo --force {{change}}`
    Then the text says `Undid nothing of …Left src/f1.py: something else stands in the place of its folder.`
    And the check `test ! -e ../tmp/away/f1.py` passes

  Scenario Outline: Bad input changes nothing
    Given the model runs `rm src/f1.py`
    And the change is remembered as "change"
    When the operator runs `<command>`
    Then the result has `{"exit_code": <status>, "stderr": "…<error>…"}`
    And the check `test ! -e src/f1.py` passes

    Examples:
      | command                          | status | error                              |
      | shellhelper undo ../src          | 1      | there is no change                 |
      | shellhelper undo {{change}} ../work2 | 1      | did not touch ../work2             |
      | shellhelper undo ''              | 2      | an argument is empty               |
      | shellhelper undo --all           | 2      | there is no flag                   |
      | shellhelper changes a b          | 2      | one ID at most                     |
      | shellhelper changes abc          | 1      | there is no change                 |
      | cd ..; shellhelper undo          | 1      | no changes are kept for this folder |

  Scenario: Long lists are cut, and say so
    When the model runs `mkdir -p $(seq -f 'p%g/node_modules' 6); touch $(seq 22)`
    And the model runs `rm -r p?; for n in $(seq 22); do echo $n > $n; done`
    And the model runs `for n in $(seq 22); do echo later > $n; done; shellhelper undo`
    Then the text says `Left 2 more.…p5/node_modules/ and 1 more`
    When the model calls shell 50 times with `{"command": "echo $$ >> log"}`
    And the model runs `shellhelper changes`
    Then the text says `Older changes, not listed in a call: `

  Scenario: Both commands have help
    When the operator runs `shellhelper --help; shellhelper undo --help`
    Then the result has `{"stdout": "…  changes …  undo …Usage: shellhelper undo [--force] [ID [PATH...]]…"}`

  @no-sandbox
  Scenario: In a sandbox, a command can neither read nor harm the store, and undo saves what it replaces
    Given a workspace sandbox
    When the model runs `echo two > src/f2.py`
    And the model runs `grep -rs name ~/.cache/shellhelper; rm -rf ~/.cache/shellhelper 2>/dev/null; echo three > src/f2.py; shellhelper undo --force >/dev/null; cat src/f2.py; shellhelper undo >/dev/null; cat src/f2.py`
    Then the result has `{"stdout": "name 2\nthree\n"}`

  @no-sandbox
  Scenario: The user may clear the cache while the helper runs
    Given a workspace sandbox
    When the model runs `true`
    # The helper's one sweep may add a file while the first rm runs.
    And the operator has run `rm -r ~/.cache/shellhelper/undo || rm -r ~/.cache/shellhelper/undo`
    And the model runs `rm src/f1.py`
    And the model runs `shellhelper undo >/dev/null; cat src/f1.py`
    Then the result has `{"stdout": "name 1\n"}`

  @no-sandbox
  Scenario: Undo has no more rights than its command
    Given a read-only sandbox
    And the operator has run `shellhelper run --track-changes 'rm src/f1.py'`
    When the model runs `shellhelper undo $(shellhelper changes | cut -d' ' -f1)`
    Then the text says `Left src/f1.py: permission denied.`

  @no-sandbox @needs-unshare
  Scenario: An undo that fills the disk leaves whole files, and the next one finishes it
    Given the helper has a disk of 1024 KiB at "src"
    When the model runs `for n in 1 2 3 4; do seq $n 30000 > src/f$n; done; cksum src/* > sums`
    And the model runs `rm src/*`
    And the model runs `head -c 600000 /dev/zero > src/filler`
    And the model runs `shellhelper undo $(shellhelper changes | awk '/4 deleted/ {print $1}'); ls -A src; cksum src/f? | grep -vFf sums`
    Then the text says `the undo was cut short: the disk is full.…f1…f2…filler…[Exit code 1.]`
    When the model runs `rm src/filler; shellhelper changes`
    Then the text says `(cut short)`
    When the model runs `shellhelper undo && cksum src/* | cmp - sums`
    Then the result has `{"exit_code": 0}`

  @no-sandbox @needs-unshare
  Scenario: The store leaves room on its disk
    Given the helper has a disk of 1024 KiB at "../.cache"
    When the model calls shell 8 times with `{"command": "head -c 200000 /dev/urandom > data"}`
    And the model runs `head -c 40000 /dev/zero > ~/.cache/other && shellhelper changes | wc -l | grep -x [1-7]`
    Then the result has `{"exit_code": 0}`

  Scenario Outline: In a real repository, <slip> is noticed a few calls later and undone to the byte
    Given a repository with commits, unsaved work, a database, a virtualenv and node_modules
    And the workspace is remembered
    When the model runs `<command>`
    Then the text says `<note>`
    When the change is remembered as "change"
    And the model runs `git status --short; git log --oneline; git diff --stat`
    And the model runs `ls -a; grep -r name src`
    And the model runs `shellhelper undo {{change}}`
    Then the result has `{"exit_code": 0}`
    And the workspace is as it was
    And the check `git fsck` passes

    Examples:
      | slip                | command                                                                            | note                                      |
      | a formatter         | gofmt -w .                                                                         | Modified "lib/1.go", …"lib/5.go". To undo       |
      | a checkout          | git checkout .                                                                     | Modified "src/f1.py". To undo             |
      | a clean             | git clean -fdx                                                                     | Deleted ".env", "app.db", "draft.md", "empty/"; deleted ".venv/", "node_modules/", which |
      | a hard reset        | git reset --hard HEAD~3                                                            | Deleted "lib/3.go", "lib/4.go", "lib/5.go"; modified …To undo |
      | a bad rebase        | git rebase --autostash --onto HEAD~4 HEAD~1                                        | modified …"version"; moved git's "HEAD". To undo |
      | a lost repository   | rm -rf .git                                                                        | Deleted ".git/". To undo                  |
      | a file sent to itself | sed s/name/title/ src/f2.py > src/f2.py                                          | Emptied "src/f2.py". To undo             |
      | a dropped table     | python3 -c "import sqlite3; sqlite3.connect('app.db').execute('drop table users')" | Modified "app.db". To undo              |
