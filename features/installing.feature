Feature: A helper that was sent to another place checks itself
  The Python client's installer runs "settle", since an image may have no sha256sum and no mv.

  Background:
    Given the operator has run `cp "$(command -v shellhelper)" part`

  Scenario: An intact file takes its lasting name, and passes again under it
    When the operator runs `sum=$(sha256sum <part | cut -c-64); ./part settle $sum ./lasting && ./lasting settle $sum ./lasting`
    Then the result has `{"stdout": "intact\nintact\n", "exit_code": 0}`
    And the check `test ! -e part` passes

  Scenario Outline: <what> is refused
    When the operator runs `./part settle <arguments>`
    Then the result has `{"stdout": "", "stderr": "…<words>…", "exit_code": 1}`
    And the check `test ! -e lasting` passes

    Examples:
      | what               | arguments    | words                 |
      | Another checksum   | 00 ./lasting | wrong checksum        |
      | A missing argument | ./lasting    | a checksum and a path |
