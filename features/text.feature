Feature: Text that is worth its tokens
  The text shows what went wrong, and leaves out noise. The other fields hold the output as it was written.

  Scenario: One failure among 10,000 passes is shown with its line number in the saved file
    When the model runs `seq -f 'test_error_%g PASSED' 5000; echo 'test_total FAILED'; seq -f 'test_fatal_%g PASSED' 5000; exit 1`
    Then the text says `test_error_1 PASSED…{{stdout_file}}…5000: test_error_5000 PASSED…5001: test_total FAILED…test_fatal_5000 PASSED`
    And the text has at most 12000 characters
    And the result has `{"truncated": true, "stdout_bytes": 227804, "dropped_bytes": 195036}`
    And the check `test "$(sed -n 5001p {{stdout_file}})" = 'test_total FAILED'` passes

  Scenario: One error among 600 warnings is shown, through colours and CRLF
    Given the settings `--merge-streams`
    And a file "build" with:
      """
      warn() { for i in $(seq 300); do printf '\033[33mwarning\033[0m: unused variable: error_%s\r\n  --> src/error.rs:%s:9\r\n' $i $i; done; }
      warn; printf '\033[31merror[E0382]\033[0m: use of moved value\r\n  --> src/main.rs:7:5\r\n'; warn; exit 101
      """
    When the model runs `sh build >&2`
    Then the text says `601: error[E0382]: use of moved value…602:   --> src/main.rs:7:5`
    And the text is plain
    And the text has at most 12000 characters

  Scenario: Both streams share the room, and one that only the text cuts is saved too
    When the model runs `seq 50000; (seq 2000; echo 'fatal: no disk'; seq 2000) >&2; exit 1`
    Then the text says `50000…[stderr]…2001: fatal: no disk`
    And the text has at most 12000 characters
    And the result has `{"stderr_bytes": 17801, "stderr_file": null}`
    And the check `test $(grep -l 'no disk' $TMPDIR/*/output-* | wc -l) = 1` passes

  Scenario: A timeout counts as a failure
    When `seq 20000; echo 'error: no route'; seq 20000; exec sleep 100` times out while "sleep" is in the state "sleeping"
    Then the text says `20001: error: no route`
    And the text has at most 12000 characters

  Scenario: A job that fails is read in the same way
    When the model runs `cat gate; seq 20000; echo 'error: no route'; seq 20000; exit 1` in the background
    And the gate is opened
    And the model waits for the job
    Then the text says `20001: error: no route`

  Scenario: The error is found without a saved file
    Given the settings `--max-spill 0`
    When the model runs `seq 20000; echo 'error: no route'; seq 20000; exit 1`
    Then the text says `redirect the output to a file…20001: error: no route`

  @heavy
  Scenario: The middle of a flood is not searched, and the text says so
    When the model runs `seq 9000000; echo 'error: no route'; seq 2500; exit 1`
    Then the text says `only the end was searched for errors…Only those up to 8527496 were saved…9000001: error: no route`

  Scenario: A long file is cut between lines, and the command in the note prints what comes next, as far as that fits
    Given the operator has run `seq 9000 | tr 0-9 a-j | sed 's/.*/try: &\nexcept KeyError:/' >app.py`
    When the model runs `cat app.py`
    Then the text says `try: b…of the 18000 in stdout are left out here. To print the first…try: jaaa`
    And the text has at most 12000 characters
    And the `(?s)^(.*)\n\[Lines` in the text is remembered as "start"
    And the `fit in one call: (.*)\]` in the text is remembered as "next"
    And the check `(echo '{{start}}'; {{next}}) >got && head -n $(wc -l <got) app.py | cmp - got` passes
    When the model runs `{{next}}`
    Then the result has `{"stdout": "…except KeyError:…", "truncated": false}`
    And the text does not say `left out`

  Scenario: A status that seldom differs is not folded
    When the model runs `seq -f 'GET /p/%g 200 done' 3000 | sed '1500s/200/503/'`
    Then the text says `more like "GET /p/4 200 done"…1500: GET /p/1500 503 done`

  Scenario: The command is right for a job's later read, and for a folder with an odd name
    Given the helper is started as `export TMPDIR="$TMPDIR/it's a \$dir"; mkdir "$TMPDIR"; exec shellhelper serve`
    When the model calls shell with `{"command": "echo ready; cat gate; seq 20000", "background": true, "until": "ready"}`
    And the gate is opened
    And the model waits for the job
    Then the text says `Lines 4-19994 are left out`
    And the `fit in one call: (.*)\]` in the text is remembered as "command"
    And the check `{{command}} >got; seq 4 4817 | cmp - got` passes

  Scenario: Only the lines that are whole in the saved file are offered
    Given the settings `--max-spill 100`
    When the model runs `seq 20000`
    Then the text says `Lines 4-19994 are left out…Only those up to 36 were saved`
    And the `To print those: (.*)\]` in the text is remembered as "command"
    And the check `{{command}} >got; seq 4 36 | cmp - got` passes

  Scenario: A traceback in the middle of a log is shown, though nothing failed
    Given the operator has run `seq 40000 | tr 0-9 a-j | sed 's/^/INFO served the page of /' >half`
    And the operator has run `(cat half; python3 -c 'import json; json.loads("")'; cat half) >app.log 2>&1`
    When the model runs `cat app.log`
    Then the text says `40001: Traceback…in loads…in raw_decode…JSONDecodeError: Expecting value`
    And the text has at most 12000 characters

  Scenario: Failures that differ only in names and numbers are shown as a few and a count, and another kind stays
    Given a file "test_cart.py" with:
      """
      import unittest
      class Cart(unittest.TestCase):
          pass
      for n in range(30, 70):
          setattr(Cart, f"test_{n}", lambda self, n=n: self.assertEqual(n + 1, n, "nothing" if n == 50 else None))
      """
    When the model runs `python3 -m unittest`
    Then the text says `FAIL: test_32 …more like "FAIL: test_33…51 != 50 : nothing…FAIL: test_69 …FAILED (failures=40)`
    And the text does not say `test_40`
    And the text has at most 6000 characters
    And the result has `{"truncated": false}`
    And the `To print them: (.*)\]` in the text is remembered as "command"
    And the check `{{command}} | grep -q test_40` passes

  Scenario: The same lines stay as they are if the command succeeds and they fit
    Given the settings `--max-output 100000`
    When the model runs `seq -f 'test_%g PASSED' 4000`
    Then the text says `test_2000 PASSED`
    And the text does not say `left out`

  Scenario: One warning 1,500 times is shown once, with its count
    When the model runs `yes 'warning: old api' | head -n 1500`
    Then the result has `{"text": "warning: old api\n[The line above came 1500 times in a row.]\n", "stdout_bytes": 25500, "truncated": false}`

  Scenario: Long lines hide no others
    Given the operator has run `seq -f 'total%g;' 50000 | tr -d '\n' | tee a.js >z.js; echo 'let total = 1' >main.js`
    When the model runs `grep total *.js`
    Then the text says `a.js:total1;…bytes clipped…main.js:let total = 1…z.js:total1;…{{stdout_file}}`
    And the text has at most 2000 characters

  Scenario: A line that is too long alone shows much of both ends, and how to print the rest
    When the model runs `seq -s ' ' 50000`
    Then the text says `1 2 3 … 1000 …bytes clipped… 49700 …50000`
    And the `To print them: (.*)\]` in the text is remembered as "command"
    And the check `{{command}} >got; seq -s " " 50000 | tail -c +4001 | head -c -2000 | cmp -n 282894 - got` passes

  Scenario: A long line is exact if the output fits
    When the model runs `seq -s ' ' 5000; exit 1`
    Then the text says ` 2499 2500 2501 `
    And the text does not say `clipped`

  Scenario: Binary output is named, not shown
    When the model runs `cat /bin/ls; head -c 5000 /bin/ls >&2`
    Then the text says `stdout is binary…stderr is binary`
    And the text has at most 1500 characters

  Scenario: Names that are parted by NUL are not binary
    When the model runs `printf './%s\0' a b c d e f g h i j`
    Then the result has `{"text": "./a␀./b␀./c␀./d␀./e␀./f␀./g␀./h␀./i␀./j␀"}`

  Scenario: Text in another encoding is flagged
    When the model runs `printf 'name: \326\320\316\304\n'`
    Then the text says `name: …stdout is not UTF-8`

  Scenario Outline: What parts rows or fields is shown, and what is redrawn is not
    When the model runs `printf '<output>'`
    Then the result has `{"text": "<text>"}`

    Examples:
      | output                   | text                       |
      | id,n\r01,100\r02,250\r   | id,n␍\\n01,100␍\\n02,250   |
      | rate=50%%,name\r ok      | rate=50%,name␍\\n ok       |
      | 1\0012\0013              | 1␁2␁3                      |
      | file 9\rfile 10          | file 10                    |
      | a.txt 50%%\rdone         | done                       |

  Scenario: The text is never blank
    When the model runs `echo $UNSET`
    Then the result has `{"text": "\n[Exit code 0, and no output but white space.]\n", "stdout": "\n"}`
