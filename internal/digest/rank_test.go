package digest

import (
	"math/rand/v2"
	"strings"
	"testing"
)

var ranked = map[rank][]string{
	verdict: {
		"tests/test_a.py::test_ok FAILED [ 50%]",
		"FAILED test_a.py::test_b - assert state == PASSED",
		"--- FAIL: TestPass (0.00s)",
		"\x1b[1m\x1b[31mE       assert 41 == 42\x1b[0m\r\n",
		"not ok 7 - adds",
		"  ✕ adds (3 ms)",
		"[ERROR] AppTest.runs -- Time elapsed: 0 s <<< FAILURE!",
	},
	failure: {
		"error[E0382]: use of moved value: `a`",
		"a.c:3:5: \x1b[01;31m\x1b[Kerror: \x1b[m\x1b[K'PASS' undeclared",
		"a.ts(1,7): error TS2322: Type 'string' is wrong.",
		"a.c:(.text+0x9): undefined reference to `gone'",
		"./a.go:3:5: undefined: total",
		"KeyError: 'tenant'",
		"java.lang.NullPointerException",
		"thread 'main' panicked at src/main.rs:2:5:",
		"Traceback (most recent call last):",
		"50%\rfatal: not a git repository",
	},
	logged:  {"[ERROR] App.java:[3,5] cannot find symbol", "12:00:01 ERROR no route", `t=1 level=error msg="no route"`, `{"level": "FATAL"}`},
	mention: {"make: *** [all] Error 1", "1 failed, 20 passed", "./a.go:3:5: cannot use n as string"},
	warning: {"warning: unused variable: `error`", "a.c:1:1: warning: call failed [-Werror]", "[WARNING] an error may follow"},
	plain: {
		"", "Compiling thiserror v1.0.0", "src/error.rs", "level=info msg=error", "a warning in a sentence",
		"tests/test_a.py::test_error PASSED [ 50%]",
		"tests/test_a.py::test_a[raises KeyError: a] PASSED",
		"=== RUN   TestError/fatal error",
		"--- PASS: TestError (0.00s)",
		"test error::fatal - should panic ... ok",
		"ok 7 - throws TypeError: bad",
		"  ✓ reports an error: FAILED",
		"Tests run: 1, Failures: 0, Errors: 0",
		"20 passed; 0 failed; 0 ignored",
		`   12 |   puts("error: no file");`,
	},
}

func TestRanks(t *testing.T) {
	for want, lines := range ranked {
		for _, line := range lines {
			if got := New(1).kindOf(visible([]byte(line))).rank; got != want {
				t.Errorf("%q ranks %d, want %d", line, got, want)
			}
		}
	}
}

func TestAReportIsToldFromCode(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"Traceback (most recent call last):", "KeyError: 'a'", "12:00 ERROR no route", "    --- FAIL: TestA/b", "  ✕ adds",
			"#7 0.3 error: no file", "a.c:1:2: error: expected ';'", "thread 'main' panicked at src/main.rs:2:5:",
		},
		false: {"    except KeyError:", "except KeyError:", "class ParseError:", "ERROR = 40", "// error: bad", "#define FAIL 1", "error:", "exit(FAILURE);"},
	} {
		for _, line := range lines {
			if isReport(line+"\n") != want {
				t.Errorf("%q does not give %v", line, want)
			}
		}
	}
}

func TestBinaryIsToldFromText(t *testing.T) {
	random := make([]byte, 2000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	for output, want := range map[string]bool{
		string(random):                          true,
		strings.Repeat("\x00", 100):             true,
		"a\xffb\x00\x01c":                       false,
		strings.Repeat("\x01", 100):             true,
		strings.Repeat("1\x01\x01b\x1f\n", 100): false,
		strings.Repeat("a\x00", 100):            false,
		strings.Repeat("\xd6\xd0\n", 100):       false,
		strings.Repeat("\x1b[1m\b\a\r", 100):    false,

		strings.Repeat("text\n", 500) + string(random): false,
	} {
		if got := IsBinary(output); got != want {
			t.Errorf("%.30q gives %v", output, got)
		}
	}
}
