Feature: Ordinary work in the sandbox
  Tools find a place for their caches and temporary files, and the sandbox follows what changes outside it.

  Rule: Temporary files always have a place

    Scenario: SQLite sorts a large table with TMPDIR unset, and /var/tmp stays unwritable
      Given a workspace sandbox
      And the helper is started with `env -u TMPDIR`
      And a file "sort.py" with:
        """
        import sqlite3
        db = sqlite3.connect("db")
        db.executescript("pragma cache_size = 10; create table t(x)")
        db.executemany("insert into t values (?)", ((str(i * 7919 % 5000) * 50,) for i in range(20000)))
        print(len(db.execute("select x from t group by x").fetchall()))
        """
      When the model runs `python3 sort.py; test -w /var/tmp && ! mktemp -qp /var/tmp && ! mktemp -qp /tmp`
      Then the result has `{"exit_code": 0, "stdout": "5000\n"}`

    Scenario: A file can be renamed or linked into the workspace from the caches and our temporary folder
      Given a workspace sandbox
      And the helper is started with `env TMPDIR=$HOME/other`
      When the model runs `mkdir -p $UV_CACHE_DIR && ln $(mktemp) a && ln $(mktemp -p $UV_CACHE_DIR) b`
      Then the result has `{"exit_code": 0}`

    Scenario: From the folder that other programs' sockets are in it cannot, and the note says what works
      Given a workspace sandbox
      When the model runs `python3 -c 'import os, tempfile; os.rename(tempfile.mkstemp()[1], "a")'`
      Then the text says `does not allow renaming or linking a file out of "…/tmp". Copy it, or use mv`
      When the model runs `mv $(mktemp) a`
      Then the result has `{"exit_code": 0}`

    @needs-javac
    Scenario: Java makes a temporary file where /tmp is not writable
      Given a workspace sandbox
      And a file "A.java" with:
        """
        class A { public static void main(String[] a) throws Exception { System.out.println(java.io.File.createTempFile("made", null).delete()); } }
        """
      When the model runs `java A.java`
      Then the result has `{"stdout": "true\n"}`

  Rule: Caches belong to the project

    Scenario: They last across a restart, and serve no other project, no other kind of sandbox and nothing outside
      Given the operator has run `mkdir ~/second && shellhelper run --sandbox workspace --writable . -- 'mkdir -p $GOCACHE && echo warm >$GOCACHE/f'`
      Then the check `shellhelper run --sandbox workspace --writable . -- 'grep warm $GOCACHE/f'` passes
      And the check `cd ~/second && shellhelper run --sandbox workspace --writable . -- 'test ! -e $GOCACHE/f && ! tee ~/.cache/shellhelper/sandbox/*/files/go-build/f </dev/null'` passes
      And the check `shellhelper run --sandbox read-only -- 'test ! -e $GOCACHE/f'` passes
      And the check `shellhelper run -- 'test -z "$GOCACHE" && test ! -e ~/.cache/go-build'` passes

    Scenario: With no home to keep them in, they last as long as the helper
      Given a workspace sandbox
      And the helper is started with `env -u HOME`
      And the settings `--hidden ''`
      When the model runs `mkdir -p $GOCACHE && echo $GOCACHE`
      Then the text says `/tmp/shellhelper-…/cache/go-build`

    Scenario: What go install makes stays, and is found where the user's own would be
      Given the operator has run `shellhelper run --sandbox workspace --writable . -- 'mkdir -p $GOPATH/bin && cp /bin/true $GOPATH/bin/tool'`
      Then the check `PATH=~/go/bin:$PATH shellhelper run --sandbox workspace --writable . -- tool` passes
      And the check `GOBIN=~/bin PATH=~/bin:$PATH shellhelper run --sandbox workspace --writable . -- 'tool && test -x $GOBIN/tool'` passes

    Scenario: With no network, Go reads a module from the user's own cache
      Given a workspace sandbox
      And the settings `--network none`
      And the operator has run `d=~/go/pkg/mod/cache/download/example.com/m/@v && mkdir -p $d example.com/m@v1.0.0 && echo 'module example.com/m' | tee $d/v1.0.0.mod >example.com/m@v1.0.0/go.mod && echo '{"Version": "v1.0.0"}' >$d/v1.0.0.info && python3 -c "import zipfile; zipfile.ZipFile('$d/v1.0.0.zip', 'w').write('example.com/m@v1.0.0/go.mod')"`
      And the operator has run `mkdir -p ~/.config/go && printf 'GOSUMDB=off\nGOPROXY=http://127.0.0.1:1,direct\n' >~/.config/go/env`
      When the model runs `go mod download example.com/m@v1.0.0 && cat $GOMODCACHE/example.com/m@v1.0.0/go.mod`
      Then the result has `{"stdout": "module example.com/m\n"}`

    Scenario: A browser that the user installs is found, and cannot be changed
      Given a workspace sandbox
      And the host calls "info"
      And the operator has run `mkdir -p ~/.cache/ms-playwright/chromium-1200 && echo theirs >~/.cache/ms-playwright/chromium-1200/chrome`
      When the model runs `cd $XDG_CACHE_HOME/ms-playwright && mkdir firefox-1500 && cat chromium-1200/chrome && ! echo lost >chromium-1200/chrome`
      Then the result has `{"exit_code": 0, "stdout": "theirs\n"}`
      When the operator has run `rm -r ~/.cache/ms-playwright/chromium-1200`
      And the model runs `ls $XDG_CACHE_HOME/ms-playwright`
      Then the result has `{"stdout": "firefox-1500\n"}`

    Scenario: A kept job keeps its caches and temporary files, and its modes are still guarded
      Given a workspace sandbox
      And the settings `--keep-jobs --network loopback`
      And the operator has run `mkdir ../temp`
      And the helper is started with `env TMPDIR=$HOME/temp`
      And the model runs `mkdir -p $GOCACHE && touch $GOCACHE/f $TMPDIR/f && cat gate && chmod 600 $GOCACHE/f $TMPDIR/f && ! chmod 777 ../other/file && python3 -c 'import socket; socket.create_server(("127.0.0.1", 0))' && touch finished` in the background
      And a "cat" is running
      When the host calls "close"
      Then the helper exits with 0
      When the gate is opened
      Then the file "finished" appears
      And soon the check `test -z "$(ls ../temp)"` passes

  Rule: The repository around the workspace is usable

    @no-sandbox
    Scenario Outline: Git commits from <place>, and a change to its hooks is told
      Given the operator has run `git config --global user.name a && git config --global user.email a@b && git init -q lib && git -C lib commit -q --allow-empty -m one`
      And the operator has run `git init -q app && cd app && git -c protocol.file.allow=always submodule -q add ../lib && mkdir sub lib/sub`
      And the settings `--sandbox workspace --writable <folder>`
      When the model runs `cd <folder> && touch f && git add f && git commit -qm two`
      Then the result has `{"exit_code": 0}`
      When the model runs `cd <folder> && touch $(git rev-parse --git-path hooks)/pre-commit`
      Then the text says `This changed "{{work}}/app/<repository>/hooks/pre-commit"`
      When the model runs `touch app/new`
      Then the text says `does not allow writing`

      Examples:
        | place                   | folder      | repository       |
        | a subfolder             | app/sub     | .git             |
        | a submodule             | app/lib     | .git/modules/lib |
        | a submodule's subfolder | app/lib/sub | .git/modules/lib |

    Scenario: A change to a submodule's hooks is told wherever it is made from
      Given the operator has run `git init -q . && mkdir -p .git/modules/libs && git init -q --bare .git/modules/libs/a`
      And a workspace sandbox
      When the model runs `touch .git/modules/libs/a/hooks/pre-commit`
      Then the text says `This changed "{{work}}/.git/modules/libs/a/hooks/pre-commit"`

    Scenario: A repository of the whole home folder is not the project's
      Given the operator has run `git init -q ~`
      And a workspace sandbox
      When the model runs `rm ~/.git/HEAD`
      Then the text says `does not allow writing`

  Rule: The sandbox follows the outside world

    Scenario Outline: After `<change>`, the next command needs no restart
      Given the operator has run `git config --global user.name old`
      And the settings `--sandbox workspace --writable . --writable $TMPDIR`
      And the model runs `git config user.name`
      When the operator has run `<change>`
      And the model runs `<command>`
      Then the result has `{"exit_code": 0}`

      Examples:
        | change                                 | command                                   |
        | git config --global user.name new      | test $(git config user.name) = new        |
        | cd .. && rm -r work && mkdir work      | touch new && chmod 600 new                |
        | rm -r $TMPDIR && mkdir $TMPDIR         | mktemp                                    |
        | rm -r $TMPDIR                          | mktemp                                    |
        | rm -r ~/.cache                         | mkdir -p $GOCACHE                         |
        | echo made-up >~/x && mv ~/x ~/.pgpass  | test -e ~/.pgpass && ! cat ~/.pgpass      |
        | mv ~/.gitconfig ~/.git-credentials     | ! cat ~/.git-credentials                  |

    Scenario: A link in the place of a writable folder opens nothing
      Given the operator has run `mkdir inner`
      And a workspace sandbox
      And the settings `--writable inner`
      When the model runs `rmdir inner && ln -s ~/other inner`
      And the model runs `touch inner/new || chmod 777 inner/file`
      Then the result has `{"exit_code": 1}`

    Scenario: A server from before a change can still be reached and stopped
      Given a workspace sandbox
      And the model runs `echo $$ >pid; exec python3 -c 'import os, socket, time; s = socket.create_server(os.environ["TMPDIR"] + "/s", family=socket.AF_UNIX); open("up", "w"); time.sleep(100)'` in the background
      And the file "up" appears
      When the operator has run `echo new >~/settings`
      And the model runs `cat ~/settings && python3 -c 'import os, socket; socket.socket(socket.AF_UNIX).connect(os.environ["TMPDIR"] + "/s")' && kill $(cat pid) && exit 3`
      Then the result has `{"exit_code": 3}`
      And the text does not say `sandbox`

    Scenario Outline: A command that was running during the change is told to start again
      Given a workspace sandbox
      And the model runs `cat gate; <command>` in the background
      And a "cat" is running
      When the operator has run `<change>`
      And the gate is opened
      And the model waits for the job
      Then the text says `does not allow using "…/<name>", which was made or replaced after this command started`

      Examples:
        | change                         | command          | name     |
        | echo new >~/settings           | cat ~/settings   | settings |
        | mv $TMPDIR ~/old; mkdir $TMPDIR | touch $TMPDIR/f | tmp      |

    Scenario: The helper holds each writable folder open, for a file system such as 9p that would forget it
      Given a workspace sandbox
      And the model runs `true`
      Then the check `for p in $(grep -lx shellhelper /proc/[0-9]*/comm); do readlink ${p%comm}fd/*; done 2>/dev/null | grep -qx {{work}}` passes
