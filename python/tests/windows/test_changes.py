"""Changes and undo, with the walks, locks and paths of Windows."""

import os
import re
import subprocess
from pathlib import Path

from family import PYTHON

from shellhelper import Shell
from shellhelper._binary import find_binary


def picture(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in folder.rglob("*")}


def succeed(result):
    assert result.exit_code == 0, result.text


def fill(folder):
    (folder / "src" / "empty").mkdir(parents=True)
    for name in ("src/a.py", "src/ü.py", "Notes.txt", "locked"):
        (folder / name).write_text(name, encoding="utf-8")
    (folder / "locked").chmod(0o444)
    return picture(folder)


def test_a_deletion_is_undone_by_the_command_in_its_note(folder):
    before = fill(folder)
    with Shell(preset="coding") as sh:
        text = sh.run("Remove-Item -Recurse -Force src, locked; 'new' > Notes.txt; 'new' > new").text
        assert 'Deleted "locked", "src/a.py", "src/empty/", "src/ü.py"; modified "Notes.txt"; created "new".' in text
        succeed(sh.run("$env:PATH = 'C:\\nowhere'"))
        succeed(sh.run(re.search(r"shellhelper undo \w+", text)[0]))
        assert picture(folder) == before
        assert "No file in the workspace changed." in sh.run("$null = Get-Content Notes.txt").text


def test_a_person_undoes_a_change_of_case_and_leaves_what_has_changed_since(folder):
    fill(folder)
    with Shell(track_changes=True) as sh:
        script = "import os; os.rename('Notes.txt', 'NOTES.TXT'); open('src/a.py', 'w').write('edited')"
        succeed(sh.run(f"& '{PYTHON}'", args=["-c", script]))
    Path("src/a.py").write_text("later")

    def undo(*args):
        return subprocess.run([find_binary(), *args], capture_output=True, text=True, cwd="src")

    change = undo("changes").stdout.split()[0]
    done = undo("undo")
    assert (done.returncode, done.stderr) == (1, "")
    assert "Left src/a.py: it has changed since." in done.stdout
    assert sorted(os.listdir()) == ["Notes.txt", "locked", "src"]
    assert undo("undo", "--force", change, "..\\src\\a.py").returncode == 0
    assert Path("src/a.py").read_text() == "src/a.py"
    assert undo("undo").returncode == 0
    assert Path("src/a.py").read_text() == "later"


def test_two_helpers_share_a_store_within_its_limit(folder):
    limit, data = 1 << 20, folder / "data"
    with Shell(track_changes=True, max_undo=limit) as first, Shell(track_changes=True, max_undo=limit) as second:
        for sh in [first, second] * 2:
            content = os.urandom(300_000)
            data.write_bytes(content)
            assert "Not saved" not in sh.run("Remove-Item data").text
        succeed(second.run("shellhelper undo"))
    assert data.read_bytes() == content
    assert sum(path.stat().st_size for path in (folder.parent / "cache").rglob("*") if path.is_file()) <= limit
