"""What a command says is what PowerShell does, and what the model reads is in that language."""

import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from shellhelper import ExecutionError, InvalidArguments, Shell
from shellhelper._binary import find_binary

ECHO = """python -c 'import json, sys; print(json.dumps(sys.argv[1:]))'"""


@pytest.mark.parametrize(
    ("command", "code", "printed"),
    [
        ("cmd /c exit 42", 42, ""),
        ("Get-Item nowhere; cmd /c exit 3 | Out-String", 3, "földer"),
        ("cmd /c exit 3; Get-Item nowhere", 1, "nowhere"),
        ("cmd /c exit 3; no-such-program; echo 'went on' # a comment", 0, "went on"),
        ("Set-StrictMode -Version Latest; no-such-program", 1, "not recognized"),
        ("throw 'thrown'", 1, "thrown"),
        ("echo never; if (", 1, "line:1"),
        ("[pscustomobject]@{Column = 'cell'}; if ($true) { exit 100 + 37 }; echo never", 137, "cell"),
        ("function f { exit 5 }; f; echo never", 5, ""),
        ("python -c 'import os; os._exit(-1073741819)'", 0xC0000005, ""),
    ],
)
def test_exit_codes(sh, command, code, printed):
    result = sh.run(command)
    assert (result.exit_code, result.signal, "never" in result.stdout) == (code, None, False)
    assert printed in result.stdout + result.stderr
    assert result.notes == [f"Exit code {code}."] * bool(code)
    assert "\x1b" not in result.stdout + result.stderr


def test_text_is_utf8_in_both_directions_and_bytes_stay_bytes(sh):
    result = sh.run(
        """echo 日本😀; python -c 'print("é日")'; $x = 'ü本' | python -c 'print(input())'; $x.Length; $x
        [Console]::Error.Write([Console]::In.ReadToEnd())
        python -c 'import os; os.write(1, bytes([255, 10]))'""",
        input="ñ語",
        raw=True,
    )
    assert result.stdout_raw == "日本😀\r\né日\r\n2\r\nü本\r\n".encode() + b"\xff\n"
    assert result.stderr == "ñ語"


def test_a_command_may_be_longer_than_a_command_line(sh):
    assert sh.run(f"'{'x' * 100_000}'.Length").stdout == "100000\r\n"


def test_args_stay_text(sh):
    args = ["", "a b", 'say "hi"', "it's", "’; echo ‘", "$env:PATH", "$(exit 3)", "`n", "a b\\", "*", "~"]  # noqa: RUF001
    args += ["-x:1", "--", "@a", "%PATH%", "a&b", "two\nlines", "日本"]
    assert json.loads(sh.run(f'echo "a`"\'#" > $null; {ECHO}', args=args).stdout) == args


def test_powershells_own_parser_agrees_wherever_args_are_taken(sh):
    pieces = [*"'\"`’“#$@(){};|&.,=-<>% \n", " ", " ", "a", "b ", "$(", "@'\n", "\n'@", "<#", "#>", "--%", "2>&1"]  # noqa: RUF001
    chance, taken, word = random.Random(1), [], "'; \"; boom #"
    with Shell(approve=lambda question: taken.append(question.command)) as asker:
        for _ in range(1500):
            command = "a " + "".join(chance.choices(pieces, k=chance.randint(1, 6)))
            asker.call_tool("shell", {"command": command, "args": [word]})
    assert len(taken) > 100
    check = """foreach ($text in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
        $tokens = $errors = $null
        $null = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$tokens, [ref]$errors)
        if (-not $errors -and $tokens[-2].Value -cne $env:WORD) { $text }
    }; 'checked'"""
    assert sh.run(check, input=json.dumps(taken), env={"WORD": word}).text == "checked\n"


def test_args_never_become_commands_of_a_batch_file(sh):
    Path("tool.cmd").write_text("@echo got %1\n")
    assert sh.run(r".\tool", args=["plain"]).stdout == "got plain\r\n"
    refused = sh.run(r".\tool", args=["a&echo>injected"])
    assert (refused.exit_code, refused.stdout, os.listdir()) == (1, "", ["tool.cmd"])
    assert "Nothing ran" in refused.stderr


@pytest.mark.parametrize(("command", "arg"), [("echo '", "a"), ("echo a;", "b"), ("cmd --% /c", "a"), ("cmd", "--%")])
def test_args_that_would_not_stay_text_are_refused(sh, command, arg):
    with pytest.raises(InvalidArguments, match='into "command"'):
        sh.run(command, args=[arg])


def test_the_definition_names_the_shell_and_offers_only_what_is_there(sh):
    with Shell(preset="coding") as coding:
        for shell in (sh, coding):
            text = json.dumps(shell.tools(), separators=(",", ":"))
            assert re.search(r"Run a command with PowerShell 7\.\d+ on Windows ", text)
            assert not re.search("tty|stuck|aliases|escalate|Esc", text)
            assert len(text) <= 2200
    with pytest.raises(InvalidArguments, match="tty"):
        sh.run("echo", tty=True)


def test_advice_is_in_powershell():
    with Shell(max_output=200) as sh:
        assert "Get-ChildItem" in sh.call_tool("shell", {}).text
        result = sh.run("1..500; Read-Host")
        assert "fit in one call: (Get-Content -Raw" in result.text
        assert "wanted a terminal, and there is none" in result.text
        assert (
            sh.run(
                "(Select-String -Pattern '^250$' -LiteralPath $env:F).LineNumber", env={"F": result.stdout_file}
            ).stdout
            == "250\r\n"
        )


@pytest.mark.parametrize(
    "setting",
    [
        {"sandbox": "workspace"},
        {"max_memory": 1 << 30},
        {"terminal": "xterm"},
        {"stack_dumps": True},
        {"on_stall": "background"},
        {"keep_jobs": True},
        {"keep_state": "all"},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_what_is_not_there_is_refused_at_start_up(setting):
    with pytest.raises(ExecutionError, match=f"cannot use {next(iter(setting))}.*: (on Windows|it needs Linux)"):
        Shell(**setting)


def chosen(shell, *path):
    """Asks doctor. The stand-ins for other shells are copies of the helper, which run no command."""
    env = os.environ | {"PATH": os.pathsep.join(map(os.path.abspath, path)), "PROGRAMFILES": os.path.abspath("none")}
    argv = [find_binary(), "doctor", *(["--shell", shell] if shell else [])]
    shown = subprocess.run(argv, env=env, capture_output=True, encoding="utf-8")
    return re.search("Shell: (.*)", shown.stdout)[1], shown.stderr


def install(*programs):
    for program in map(Path, programs):
        program.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(find_binary(), program)


def test_windows_powershell_is_the_second_choice_and_takes_no_arg_that_it_would_garble(folder):
    install("old/powershell.exe", "pwsh.exe")  # The second lies in the working directory, which is never searched.
    assert chosen("", "old")[0] == str(folder / "old/powershell.exe")
    with Shell(shell=r"old\powershell.exe") as sh:
        assert "with Windows PowerShell 5.1 " in json.dumps(sh.tools())
        for arg in ("", 'a"b', "a b\\"):
            with pytest.raises(InvalidArguments, match="cannot pass"):
                sh.run("git", args=[arg])


def test_bash_is_gits_and_never_wsls(folder):
    install("System32/bash.exe", "WindowsApps/bash.exe", "Git/cmd/git.exe", "Git/bin/bash.exe")
    assert chosen("bash", "System32", "WindowsApps", "Git/cmd")[0] == str(folder / "Git/bin/bash.exe")
    assert "it is WSL's" in chosen("bash", "System32", "WindowsApps")[1]
    assert "it is WSL's" in chosen(r"System32\bash.exe")[1]
    assert "must be PowerShell or a POSIX shell" in chosen("cmd")[1]


def test_args_are_quoted_for_git_bash():
    install("Git/bin/bash.exe")
    asked = []
    with Shell(shell="Git/bin/bash.exe", approve=lambda question: asked.append(question.command)) as sh:
        assert "with bash for Windows " in json.dumps(sh.tools())
        sh.call_tool("shell", {"command": "echo", "args": ["it's"]})
    assert asked == [r"echo 'it'\''s'"]


def test_a_shell_that_cannot_run_is_named():
    Path("pwsh.exe").write_text("no program")
    for shell in (r".\pwsh.exe", "no-such-shell"):
        with Shell(shell=shell) as sh, pytest.raises(ExecutionError, match=r"nothing ran\. The shell .* cannot be run"):
            sh.run("echo")
