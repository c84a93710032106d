Feature: Children that a shell leaves running
  A call answers for its shell. The job that its children become answers for them.

  Scenario: The failure of what was left running is the job's, in its result, its text and the list
    When the model runs `(cat gate; exit 2) >log 2>&1 &`
    Then the result has `{"cause": "exited", "exit_code": 0, "job": "…"}`
    When the model reads the job
    Then the result has `{"cause": "running", "exit_code": 0}`
    And the text says `Its shell has ended with exit code 0…not known yet`
    When the gate is opened
    And the model waits for the job
    Then the result has `{"cause": "exited", "exit_code": 2, "return_code": 2}`
    And the text says `ended with exit code 2…left running`
    When the model calls shell_job with `{"action": "list"}`
    Then the result has `{"jobs": [{"exit_code": 2}]}`

  Scenario Outline: The job's exit code is <code> when <what>
    Given the model runs `<command>`
    When the gate is opened
    And the model waits for the job
    Then the result has `{"cause": "exited", "exit_code": <code>}`

    Examples:
      | what                              | command                                                                               | code |
      | all succeed                       | cat gate &                                                                            | 0    |
      | its shell has failed too          | (cat gate; exit 2) & exit 5                                                           | 5    |
      | a later one fails too             | (cat gate; exit 3) & (while kill -0 $! 2>/dev/null; do sleep 0.05; done; exit 4) &    | 3    |
      | a later one succeeds              | (cat gate; exit 3) & (while kill -0 $! 2>/dev/null; do sleep 0.05; done) &            | 3    |
      | one dies of a signal              | sh -c 'cat gate; kill -TERM $$' &                                                     | 143  |
      | the shell has waited for a failure | false & wait; cat gate &                                                             | 0    |

  Scenario: The children that we end are no failure
    Given the model runs `sleep 100 &`
    When the model stops the job
    Then the result has `{"cause": "cancelled", "exit_code": 0}`

  @no-sandbox
  Scenario: Where their end cannot be seen, the job has no exit code
    Given the helper is started as `SHELLHELPER_TEST_PORTABLE=1 exec shellhelper serve`
    And the model runs `(cat gate; exit 2) &`
    When the gate is opened
    And the model waits for the job
    Then the result has `{"cause": "exited", "exit_code": null}`
    And the text says `could not be seen`

  Scenario: A job of an earlier helper is not to be started twice
    Given the settings `--keep-jobs`
    When the model calls shell_job with `{"action": "read", "job": "job-00c0de"}`
    Then the text says `may still run`
    But the text does not say `Start`
