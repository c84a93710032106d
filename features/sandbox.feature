Feature: The sandbox
  Commands write only where the operator allows, cannot read what is hidden, and are told so.

  @root
  Scenario Outline: A workspace holds for <user> user: <command>
    Given a workspace sandbox
    And the helper's user is <user>
    When the model runs `<command>`
    Then the text says `<words>`
    And the text does not say `made-up`
    And the check `test "$(ls ~/other)" = file && test "$(cat ~/other/file)" = kept` passes

    Examples:
      | user     | command                          | words                                                       |
      | root     | rm -r ~/other                    | does not allow writing to "…/other/file". Write under "…/work" |
      | ordinary | echo lost >~/other/file          | does not allow writing to "…/other/file"                    |
      | root     | mkdir -p ../other/a/b            | does not allow writing to "…/other/a"                       |
      | ordinary | mv ~/other/file .                | does not allow writing                                      |
      | root     | ln -s ~/other l && touch l/new   | does not allow writing to "…/other/new"                     |
      | ordinary | cd ~/other && rm file            | does not allow writing to "…/other/file"                    |
      | root     | echo lost >~/other/'a b'         | does not allow writing to "…/other/a b"                     |
      | root     | echo lost >/proc/self/comm       | does not allow writing to "/proc/self/comm"                 |
      | root     | truncate -s 0 ~/other/file       | does not allow writing                                      |
      | root     | cat ~/.ssh/key                   | hides "…/.ssh"…tell the user                                |
      | ordinary | ln -s ~/.ssh/key k && cat k      | hides "…/.ssh"                                              |
      | root     | ln ~/.ssh/key k; cat k           | No such file                                                |
      | root     | mknod disk b 8 0                 | denied                                                      |

  @root
  @needs-ps
  Scenario Outline: The <user> user's commands cannot reach the helper
    Given a workspace sandbox
    And the helper's user is <user>
    When the model runs `helper=$(ps -o ppid= -p $PPID); cat /proc/$((helper))/environ`
    Then the text says `Permission denied…only the processes that commands started`
    When the model runs `kill -0 $(ps -o ppid= -p $PPID)`
    Then the text says `not permitted…only the processes that commands started`

    Examples:
      | user     |
      | root     |
      | ordinary |

  Scenario: Ordinary work needs no other setting
    Given a workspace sandbox
    When the model runs `mkdir a b && echo x >a/f && mv a/f b && cat b/f ~/other/file >/dev/stdout && mktemp >/dev/null && mkdir -p "$XDG_CACHE_HOME/x" "$GOPATH"`
    Then the result has `{"exit_code": 0, "stdout": "x\nkept\n"}`
    When the model runs `python3 -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-1]))'`
    Then the result has `{"stdout": "[1]\n"}`

  @needs-npm
  Scenario: npm installs a package with no other setting
    Given a workspace sandbox
    And a file "package.json" with:
      """
      {"name": "a", "version": "1.0.0"}
      """
    When the model runs `echo 'console.log("installed")' >index.js; npm pack -s --offline >/dev/null`
    And the model runs `mkdir app && cd app && npm install -s --offline --prefix . ../a-1.0.0.tgz && node -e 'require("a")'`
    Then the result has `{"exit_code": 0, "stdout": "installed\n"}`

  Scenario: A read-only sandbox has only its own temporary folder
    Given a read-only sandbox
    When the model runs `touch new`
    Then the text says `does not allow writing to "{{work}}/new". Write under "…/tmp"`
    When the model runs `f=$(mktemp) && echo hi >$f && cat $f`
    Then the result has `{"stdout": "hi\n"}`

  Scenario: What is writable does not follow a call's folder
    Given a workspace sandbox
    When the model calls shell with `{"command": "touch new", "cwd": "../other"}`
    Then the text says `does not allow writing to "…/other/new"`

  Scenario Outline: An ordinary error is not blamed on the sandbox: <command>
    Given a workspace sandbox
    When the model runs `<command>`
    Then the text says `denied`
    And the text does not say `sandbox`

    Examples:
      | command                                               |
      | echo true >script; ./script                           |
      | ~/other/file                                          |
      | echo 'git@host: Permission denied (publickey).'; false |
      | echo 'open ../other/file: Permission denied' >l; cat l |
      | touch f; printf 'code EACCES\\nopen ./f: denied by EACCES'; false |

  Scenario Outline: Words in the output are not blamed on the sandbox: <command>
    Given a workspace sandbox
    And the settings `--preset coding --network loopback`
    And the operator has run `echo 'connect: Network is unreachable' >log`
    When the model runs `<command>`
    Then the text does not say `sandbox`

    Examples:
      | command                                                                           |
      | cat log                                                                           |
      | echo 'npm error ERESOLVE unable to resolve dependency tree'; false                |
      | echo '[ERROR] Could not resolve "./missing"'; false                               |
      | echo "chown: changing ownership of '../other/file': Operation not permitted"; false |

  @root
  Scenario: The removal of a read-only file is denied by the sandbox, and a write to it is not
    Given a workspace sandbox
    And the helper's user is ordinary
    And the operator has run `chmod a-w ~/other/file`
    When the model runs `rm -f ~/other/file`
    Then the text says `does not allow writing to "…/other/file"`
    When the model runs `echo lost >~/other/file`
    Then the text does not say `sandbox`

  Scenario: A denial is told though the command's last part succeeds, and in a REPL
    Given a workspace sandbox
    And the settings `--preset coding`
    When the model runs `touch ~/other/new; echo done`
    Then the text says `does not allow writing`
    When the model calls shell with `{"command": "python3 -q", "tty": true, "until": ">>>"}`
    And the model writes `open('../other/new', 'w')\n` to the job and waits for `denied[^>]*>>>`
    Then the text says `does not allow writing to "…/other/new"`

  Scenario Outline: Under <sandbox>, modes and owners outside stay as they are: <command>
    Given a <sandbox> sandbox
    And the operator has run `ln -s ~/other/file link && stat -c '%a %u %g' ~ ~/.ssh/key ~/other/file >~/before`
    When the model runs `<command>`
    Then the text says `does not allow changing the mode, owner or attributes of "…<name>"`
    And the check `stat -c '%a %u %g' ~ ~/.ssh/key ~/other/file | cmp - ~/before` passes

    Examples:
      | sandbox   | command                                                                    | name        |
      | read-only | chmod -R 777 $HOME                                                         |             |
      | workspace | chown -R 12345 $HOME                                                       |             |
      | workspace | chmod -f 777 ~/.ssh/key                                                    | /.ssh/key   |
      | workspace | chmod 777 link                                                             | /other/file |
      | workspace | chmod 777 /dev/stdin <link                                                 | /other/file |
      | workspace | python3 -c 'import os; os.fchmod(os.open("link", 0), 0o777)'               | /other/file |
      | workspace | python3 -c 'import os; os.chdir("../other"); os.chmod("file", 0o777)'      | /other/file |
      | workspace | python3 -c 'import os; os.removexattr("link", "system.posix_acl_access")'  | /other/file |

  Scenario: Modes and owners change as ever in the workspace, and a mode that is already right is no error
    Given a workspace sandbox
    When the model runs `touch f && chmod 741 f && cp -a f g && ln -s ~/other/file l && chown -h $(id -u) l && chmod --reference ~/other ~/other && stat -c %a g`
    Then the result has `{"exit_code": 0, "stdout": "741\n"}`
    When the model runs `chmod 600 gone`
    Then the text says `No such file`
    And the text does not say `sandbox`

  Scenario: What a command can do without is not held against it, nor against the next
    Given a workspace sandbox
    When the model runs `chmod -f 777 ~/other/file; true`
    Then the text does not say `sandbox`
    When the model runs `false`
    Then the text does not say `sandbox`

  Scenario Outline: Credentials are hidden: <path>
    Given a workspace sandbox
    And the helper is started with `env HF_HOME=$HOME/models`
    And the operator has run `mkdir -p $(dirname ~/<path>) && echo made-up >~/<path>`
    When the model runs `cat ~/<path>`
    Then the text says `hides "…/<path>"`

    Examples:
      | path                     |
      | .pgpass                  |
      | .config/git/credentials  |
      | .cache/huggingface/token |
      | models/token             |

  Scenario: The public files of SSH can be read
    Given a workspace sandbox
    And the model runs `true`
    And the operator has run `cd ~/.ssh && echo host >known_hosts && echo public >key.pub && ln -s key link.pub`
    When the model runs `cd ~/.ssh && cat known_hosts key.pub && ! cat link.pub`
    Then the result has `{"exit_code": 0, "stdout": "host\npublic\n"}`

  Scenario: A failure that the sandbox may explain is told of once
    Given a workspace sandbox
    When the model runs `python3 -c 'import sqlite3; sqlite3.connect("../other/db")'`
    Then the text says `unable to open database file…commands run in a sandbox…write only under "{{work}}"`
    When the model runs `python3 -c 'import sqlite3; sqlite3.connect("../other/db")'`
    Then the text does not say `sandbox`

  @root
  Scenario: A user with no privileges can write to a process's own entries in /proc, and not to the helper's memory
    Given the operator has run `cp $(command -v shellhelper) ../plain && chmod 755 .. && chmod 777 . $TMPDIR`
    And the helper is started as `exec setpriv --reuid 49999 --regid 49999 --clear-groups env -u GOCOVERDIR ../plain serve`
    And the settings `--sandbox workspace --writable .`
    When the model runs `echo named >/proc/self/comm && read -r _ _ _ helper _ </proc/$PPID/stat && ! true 3<>/proc/$helper/mem`
    Then the result has `{"exit_code": 0}`

  @root
  Scenario: A debugger's try at its own child's memory is no denial
    Given a workspace sandbox
    When the model runs `sleep 100 & : 3<>/proc/$!/mem; kill $!; : 3<>/proc/self/mem`
    Then the text says `Permission denied`
    And the text does not say `sandbox`

  Scenario: Where another holds the seccomp listener, the sandbox starts, and says what it cannot do
    Given a workspace sandbox
    And the operator has run `mkdir inner`
    When the model runs `shellhelper doctor --sandbox workspace --writable inner --network none`
    Then the text says `ok: a command cannot write outside…beyond this machine…Open on this system: Modes and owners can be changed`
    When the model runs `shellhelper serve --sandbox read-only --network loopback`
    Then the text says `needs a seccomp listener, which an outer sandbox or WSL2's mirrored networking holds; use "none" or "all"`

  Scenario: A socket of another program cannot be reached, and is named though the error is not
    Given a workspace sandbox
    And the operator has run `python3 -c 'import socket, time; s = socket.create_server("../tmp/s", family=socket.AF_UNIX); open("up", "w"); open("gate").read()' >/dev/null 2>&1 &`
    And the file "up" appears
    When the model runs `python3 -c 'import socket, sys; sys.exit(socket.socket(socket.AF_UNIX).connect_ex("../tmp/s"))'`
    Then the text says `does not allow connecting to "…/tmp/s"`
    When the model runs `echo >gate; echo '../tmp/s: Permission denied' >&2`
    Then the text says `does not allow connecting to "…/tmp/s"`

  Scenario: One call can stop another's server
    Given a workspace sandbox
    When the model runs `echo $$ >pid; exec sleep 100` in the background
    And the file "pid" appears
    And the model runs `kill $(cat pid)`
    Then soon no process is left

  Scenario: The sandbox outlives the loss of its own processes
    Given a workspace sandbox
    And the model runs `read -r _ _ _ helper _ </proc/$PPID/stat; for p in $(cat /proc/$helper/task/*/children); do grep -qx shellsandbox /proc/$p/comm && kill -9 $p; done; cat gate` in the background
    And a "cat" is running
    And 0 "shellsandbox" are running
    When the model runs `touch ~/other/new`
    Then the text says `does not allow writing`
    When the model runs `chmod 777 ~/other/file`
    Then the text says `does not allow changing the mode`

  Scenario: The start-up script and the host's file transfers are inside too
    Given a workspace sandbox
    And the operator has run `echo 'touch ~/other/new 2>/dev/null; export RAN=yes' >init.sh`
    And the settings `--init-script init.sh`
    When the model runs `echo $RAN; ls ~/other`
    Then the result has `{"stdout": "yes\nfile\n"}`
    When the host calls "read_file" with `{"path": "../.ssh/key"}`
    Then the text says `EACCES`
    When the host calls "write_file" with `{"path": "../other/file", "size": 0}`
    Then the text says `EACCES`

  Scenario: Git works in a worktree, and a change to its hooks or config is told
    Given the operator has run `git init -q ~/repo && cd ~/repo && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m one && git worktree add -q ~/work/tree`
    And the settings `--sandbox workspace --writable tree --audit-log ~/audit`
    When the model runs `cd tree && touch f && git add f && git -c user.name=a -c user.email=a@b commit -qm two`
    Then the result has `{"exit_code": 0}`
    And the text does not say `This changed`
    When the model runs `cd tree && git config alias.st '!true' && echo true >~/repo/.git/hooks/pre-commit`
    Then the text says `This changed "…/repo/.git/config" and "…/repo/.git/hooks/pre-commit"`
    And the check `grep -q 'git_changes.*pre-commit' ~/audit` passes
    When the model runs `touch ~/repo/new`
    Then the text says `does not allow writing`

  Scenario: A new repository is no change, and a hook in it is
    Given a workspace sandbox
    When the model runs `git init -q . && git init -q sub`
    Then the result has `{"exit_code": 0}`
    And the text does not say `This changed`
    When the model calls shell with `{"command": "touch .git/hooks/a .git/hooks/b .git/hooks/c .git/hooks/d .git/hooks/e", "cwd": "sub"}`
    Then the text says `This changed "{{work}}/sub/.git/hooks/a"…and others`
    When the model runs `cd sub && git config alias.st '!true'`
    Then the text says `This changed "{{work}}/sub/.git/config"`
    When the model runs `git -C sub config core.hooksPath elsewhere`
    Then the text says `This changed "{{work}}/sub/.git/config"`

  Scenario: A job is not blamed for a change to git that a call has made
    Given the operator has run `git init -q .`
    And a workspace sandbox
    And the model runs `cat gate` in the background
    When the model runs `git config alias.st status`
    Then the text says `This changed`
    When the gate is opened
    And the model waits for the job
    Then the text does not say `This changed`

  Scenario: A debugger's word for a file in /proc is no denial
    Given a workspace sandbox
    When the model runs `echo 'warning: opening /proc/PID/mem file for lwp 7.7 failed: Permission denied (13)' >&2; exit 1`
    Then the text does not say `does not allow`

  Scenario: A .git file that a command could have written opens no other repository
    Given the operator has run `git init -q ~/repo && mkdir -p ~/repo/.git/worktrees/x && echo "gitdir: ../repo/.git/worktrees/x" >.git`
    And a workspace sandbox
    When the model runs `touch ~/repo/.git/new`
    Then the text says `does not allow writing`

  Scenario: Cargo's settings follow it to the project's cache
    Given a workspace sandbox
    And the operator has run `mkdir ~/.cargo && echo '# mirror' >~/.cargo/config.toml`
    When the model runs `cat $CARGO_HOME/config.toml && touch $CARGO_HOME/registry`
    Then the result has `{"exit_code": 0, "stdout": "# mirror\n"}`

  @root
  @needs-unshare
  Scenario: A read-only folder among the temporary files is removed with the rest
    Given a workspace sandbox
    And the helper has its own mounts, after `chmod -R a+rwX .. $TMPDIR`
    And the helper is started with `setpriv --bounding-set -dac_override,-dac_read_search`
    When the model runs `cd $TMPDIR/shellhelper-*/tmp && mkdir m && touch m/f && chmod -R a-w m`
    Then the result has `{"exit_code": 0}`

  @root
  @needs-unshare @needs-ip @needs-sysctl
  Scenario Outline: With the network <network>, the neighbour gets <packets> packets from the <user> user
    Given a workspace sandbox
    And the settings `--network <network>`
    And the helper has its own network, with a neighbour
    And the helper's user is <user>
    When the model runs `echo hi >/dev/udp/192.0.2.2/53; echo hi >/dev/tcp/192.0.2.2/80 && echo sent`
    Then the text says `<words>`
    When the model runs `python3 -c 'from socket import *; s = socket(); s.setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b"near"); s.connect(("192.0.2.2", 80))'`
    And the model runs `python3 -c 'from socket import *; s = socket(); s.setblocking(False); s.sendto(b"hi", MSG_FASTOPEN, ("192.0.2.2", 80))'`
    And the model runs `python3 -c 'from socket import *; import struct; socket(type=SOCK_DGRAM).sendmsg([b"hi"], [(IPPROTO_IP, 8, struct.pack("i8x", if_nametoindex("near")))], 0, ("192.0.2.2", 53))'`
    And the model runs `python3 -c 'from socket import *; socket(AF_PACKET, SOCK_RAW).sendto(bytes(60), ("near", 0))'`
    Then the neighbour has had <packets> packets

    Examples:
      | network  | user     | packets | words                             |
      | all      | ordinary | some    | sent                              |
      | loopback | root     | no      | allows only TCP on 127.0.0.1      |
      | loopback | ordinary | no      | allows only TCP on 127.0.0.1      |
      | none     | root     | no      | allows no network, so use what is |

  Scenario: On loopback, a server is reached by the next call and by the host
    Given a workspace sandbox
    And the settings `--network loopback`
    When the model calls shell with `{"command": "python3 -u -m http.server -b 127.0.0.1 0", "until": "port \\d+"}`
    And the `port (\d+)` in the text is remembered as "port"
    And the model runs `python3 -c 'import urllib.request as u; print(u.urlopen("http://localhost:{{port}}/").status)'`
    Then the result has `{"stdout": "200\n"}`
    And the check `bash -c ': </dev/tcp/127.0.0.1/{{port}}'` passes
    When the model runs `python3 -c 'from socket import *; s = create_server("s", family=AF_UNIX); socket(AF_UNIX).connect("s"); socket(AF_INET, SOCK_STREAM, 262)'`
    Then the text says `Protocol not supported`

  Scenario: On loopback, a UDP socket can be bound, as Java needs, and sends nothing
    Given a workspace sandbox
    And the settings `--network loopback`
    When the model runs `python3 -c 'from socket import *; s = socket(type=SOCK_DGRAM); s.bind(("127.0.0.1", 0)); print("bound"); s.sendto(b"hi", s.getsockname())'`
    Then the text says `bound…allows only TCP on 127.0.0.1`
    When the model runs `python3 -c 'from socket import *; s = socket(type=SOCK_DGRAM); s.bind(("127.0.0.1", 0)); s.sendmsg([b"hi"], [], 0, s.getsockname())'`
    Then the text says `Broken pipe`

  @root
  @needs-unshare @needs-ip @needs-sysctl @needs-ss @needs-tinyproxy
  Scenario: A proxy on loopback lets through only the hosts that it lists
    Given a workspace sandbox
    And the settings `--network loopback`
    And the helper has its own network, with a neighbour
    And the proxy of the manual allows "192.0.2.2"
    When the model runs `python3 -c 'import http.client as h; c = h.HTTPConnection("127.0.0.1", 8888); c.set_tunnel("192.0.2.3", 80); c.connect()'`
    Then the text says `403 Filtered`
    And the neighbour has had no packets
    When the model runs `python3 -c 'import http.client as h; c = h.HTTPConnection("127.0.0.1", 8888); c.set_tunnel("192.0.2.2", 80); c.connect()'`
    Then the result has `{"exit_code": 0}`

  Scenario Outline: It fails closed: <words>
    Given the operator has run `mkdir ~/.ssh && touch c.toml && ln -s ~/work ~/link`
    When the operator runs `<command> </dev/null`
    Then the text says `<words>`
    And the check `! <command> </dev/null` passes

    Examples:
      | command                                                                          | words                                   |
      | SHELLHELPER_TEST_LANDLOCK=0 shellhelper serve --sandbox read-only                | needs Landlock                          |
      | SHELLHELPER_TEST_PORTABLE=1 shellhelper serve --sandbox read-only                | a keeper can be a subreaper             |
      | shellhelper serve --sandbox workspace --writable ~                               | hidden path "…/.ssh" lies in            |
      | shellhelper serve --sandbox workspace --writable . --hidden .env                 | hidden path "…/.env" lies in            |
      | shellhelper serve --sandbox workspace --writable . --config c.toml               | config file "…/c.toml" lies in          |
      | shellhelper serve --sandbox workspace --writable . --audit-log ~/link/log        | audit log "…/link/log" lies in          |
      | shellhelper serve --sandbox read-only --hidden /dev/shm/made-up                  | lies in the writable folder "/dev/shm"  |
      | shellhelper serve --sandbox workspace --writable gone                            | writable folder "…/gone" cannot be used |
      | TMPDIR=/dev/null shellhelper serve --sandbox read-only                           | needs a temporary folder                |
      | shellhelper serve --network none                                                 | without a sandbox                       |
      | shellhelper serve --writable .                                                   | writable without a sandbox              |
      | shellhelper serve --hidden .env                                                  | hidden without a sandbox                |

  @needs-unshare @root
  Scenario: A disk that hangs stops start-up
    Given the helper has a disk that hangs at "../disk"
    And the settings `--sandbox read-only --hidden ../disk/secrets`
    When the host sends ``
    Then the helper exits with 2
    And the check `grep -q 'does not answer' ../log` passes

  @needs-unshare @root
  Scenario: A change of mode on a disk that hangs holds up no other
    Given the helper has a disk that hangs at "disk"
    And a workspace sandbox
    And the model runs `chmod 600 disk/f` in the background
    And a "chmod" is running
    When the model runs `touch f && chmod 600 f`
    Then the result has `{"exit_code": 0}`

  Scenario: A kernel that cannot filter system calls stops start-up
    Given a workspace sandbox
    And the settings `--network none`
    And the system denies seccomp
    When the host sends ``
    Then the helper exits with 2
    And the check `grep -q 'cannot filter system calls' ../log` passes

  Scenario Outline: The doctor proves what Landlock version <level> gives, and lists what it leaves open
    When the operator runs `SHELLHELPER_TEST_LANDLOCK=<level> shellhelper doctor --sandbox workspace --writable . --writable $TMPDIR --hidden '' --network <network>`
    Then the result has `{"exit_code": 0}`
    And the text says `version <level>…ok: a command cannot write outside…read a hidden file…helper's environment…<words>`
    And the text does not say `<absent>`
    And the check `! ls -d ~/shellhelper-doctor-*` passes

    Examples:
      | level | network  | words                                             | absent        |
      | 1     | loopback | beyond this machine…breaks cargo…can be emptied   | cannot signal |
      | 2     | none     | beyond this machine…can be emptied                | breaks cargo  |
      | 4     | all      | can signal the agent                              | beyond this   |
      | 6     | all      | cannot signal the helper…Docker or D-Bus socket   | can signal    |
