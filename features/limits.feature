Feature: Limits on memory and processes

  Scenario: A command that takes too much memory is ended, and more time is not offered
    Given the settings `--max-memory 104857600`
    When the model runs `python3 -c 'import time; kept = b"x" * (200 << 20); time.sleep(100)'`
    Then the call is stopped
    And the result has `{"cause": "resource", "suggested_timeout": null, "return_code": 125}`
    And the text says `it used … MiB of memory, and the limit is 100 MiB…fewer workers`
    And the text does not say `timeout`
    And no process is left

  Scenario: A limit that was meant as megabytes is named in bytes
    Given the settings `--max-memory 4096`
    When the model runs `sleep 100`
    Then the text says `the limit is 4096 bytes`

  Scenario: Memory that processes share counts once
    Given the settings `--max-memory 209715200`
    When the model runs `python3 -c 'import os, time; kept = b"x" * (60 << 20); [os.fork() for _ in range(3)]; time.sleep(1.5)'`
    Then the result has `{"cause": "exited", "exit_code": 0}`

  Scenario: A file that is mapped does not count, since the kernel can take its pages back
    Given the settings `--max-memory 52428800`
    When the model runs `truncate -s 80M big; test $(stat -fc %T .) = tmpfs || python3 -c 'import mmap, time; m = mmap.mmap(0, 0, prot=mmap.PROT_READ); m.find(b"x"); time.sleep(0.6)' <big`
    Then the result has `{"cause": "exited", "exit_code": 0}`

  Scenario: Shared memory counts
    Given the settings `--max-memory 52428800`
    When the model runs `python3 -c 'import mmap, time; m = mmap.mmap(-1, 80 << 20); m.find(b"x"); time.sleep(100)'`
    Then the result has `{"cause": "resource"}`

  Scenario: A job with too many processes is ended, though they ignore SIGTERM
    Given the settings `--max-processes 10`
    When the model runs `cat gate; trap '' TERM; for i in $(seq 30); do sleep 100 & done; wait` in the background
    And the gate is opened
    And the model waits for the job
    Then the result has `{"cause": "resource"}`
    And the text says `processes, and the limit is 10…fewer workers`
    And no process is left

  Scenario: The kernel kills a command before the agent when memory runs out
    When the model runs `cat /proc/self/oom_score_adj`
    Then the result has `{"stdout": "1000\n"}`
