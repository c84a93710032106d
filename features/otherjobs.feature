Feature: A call and the session's jobs
  When one of the model's own jobs bears on a call, that call's text says so in one line.

  Background:
    Given a file "app.py" with:
      """
      import http.server, sys
      class Handler(http.server.BaseHTTPRequestHandler):
          def do_GET(self):
              self.send_response(500 if self.path == "/broken" else 200)
              self.end_headers()
              if self.path == "/broken":
                  raise KeyError("user")
      server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
      print("port", server.server_port, flush=True)
      server.serve_forever()
      """
    And a file "get.py" with:
      """
      import socket, sys
      with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
          server.sendall(f"GET {sys.argv[2]} HTTP/1.0\r\n\r\n".encode())
          print(server.makefile().read().split()[1])
      """
    And the model calls shell with `{"command": "python3 app.py 0", "until": "port \\d+\\n"}`
    And the `port (\d+)` in the text is remembered as "port"

  Scenario: An error that a job prints during a call is told once, until the job is read
    When the model runs `python3 get.py {{port}} /error.html`
    Then the result has `{"text": "200\n"}`
    When the model runs `python3 get.py {{port}} /broken`
    Then the text says `500…Job {{job}}…printed an error during this call: "KeyError: 'user'"`
    When the model runs `python3 get.py {{port}} /broken`
    Then the result has `{"text": "500\n"}`
    When the model reads the job
    Then the text says `Traceback`
    When the model runs `python3 get.py {{port}} /broken`
    Then the text says `printed an error`

  Scenario: The job that has a port is named
    When the model runs `python3 app.py {{port}}`
    Then the text says `Address already in use…Your job {{job}} ("python3 app.py 0") listens on port {{port}}`

  Scenario: It is also named when the second server is a job
    When the model runs `cat gate; python3 app.py {{port}}` in the background
    And the gate is opened
    And the model waits for the job
    Then the text says `Address already in use…Your job …"python3 app.py 0") listens on port {{port}}`

  Scenario Outline: No job is named for <what>
    When the model runs `<command>`
    Then the text does not say `job`

    Examples:
      | what                      | command                                                        |
      | another port              | echo 'listen EADDRINUSE: address already in use :::80'; exit 1 |
      | a log that tells of one   | echo 'Address already in use'                                  |
      | a lock, if it holds none  | echo 'database is locked'; exit 1                              |

  Scenario: The job that has locked a database is named
    Given a file "write.py" with:
      """
      import sqlite3, sys, time
      db = sqlite3.connect("app.db", timeout=0)
      db.execute("begin exclusive")
      print("writing", flush=True)
      time.sleep(100)
      """
    And the model calls shell with `{"command": "python3 write.py", "until": "writing"}`
    When the model runs `python3 write.py`
    Then the text says `database is locked…Your job {{job}} ("python3 write.py") holds a lock on "…app.db"`

  Scenario: The job that a command waits for is named
    Given the model calls shell with `{"command": "flock lock sh -c 'echo held; sleep 100'", "until": "held"}`
    When the model calls shell with `{"command": "flock lock true", "timeout": 4}`
    Then the text says `Your job {{job}}…is what it waited for`
    When the model calls shell with `{"command": "flock lock true", "until": "never"}`
    Then the text says `Your job…is what it waits for`
    When the model stops the job
    Then the text does not say `is what it wait`
