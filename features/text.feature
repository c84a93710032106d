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

  Scenario: The middle of a flood is not searched, and the text says so
    When the model runs `seq 9000000; echo 'error: no route'; seq 2500; exit 1`
    Then the text says `only the end was searched for errors. The first 67108864 bytes are in…9000001: error: no route`

  Scenario: One warning 1,500 times is shown once, with its count
    When the model runs `yes 'warning: old api' | head -n 1500`
    Then the result has `{"text": "warning: old api\n[The line above came 1500 times in a row.]\n", "stdout_bytes": 25500, "truncated": false}`

  Scenario: Long lines hide no others
    Given the operator has run `seq -f 'total%g;' 50000 | tr -d '\n' | tee a.js >z.js; echo 'let total = 1' >main.js`
    When the model runs `grep total *.js`
    Then the text says `a.js:total1;…bytes clipped…main.js:let total = 1…z.js:total1;…{{stdout_file}}`
    And the text has at most 2000 characters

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
