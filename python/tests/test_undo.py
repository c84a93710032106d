"""Result.changes and undo, on both clients."""

import os
from pathlib import Path

import pytest
from test_cleveractors import Agent

from shellhelper import Shell
from shellhelper.adapters.deepagents import ShellBackend

ODD_NAME = "-a $(touch ran) 'b'"


@pytest.fixture(autouse=True)
def project(workspace):
    """The cache, which holds the copies, lies beside it."""
    os.mkdir("project")
    os.chdir("project")
    for name in ("kept", ODD_NAME):
        Path(name).write_text("first")


def test_nothing_is_said_of_changes_that_are_not_tracked(sh):
    assert sh.run("rm kept").changes is None


def test_the_last_change_is_taken_back_on_a_shell_and_on_a_session(client):
    with client(track_changes=True) as sh, sh.session() as sub:
        assert sh.run("cat kept").changes["id"] is None
        for caller in (sh, sub):
            changes = caller.run("rm kept; touch new").changes
            assert (changes["deleted"], changes["created"], changes["count"]) == (["kept"], ["new"], 2)
            assert caller.undo().exit_code == 0
            assert (Path("kept").read_text(), Path("new").exists()) == ("first", False)


@pytest.mark.parametrize("args_mode", ["quoted", "verbatim"])
def test_only_the_named_paths_are_taken_back_and_a_later_edit_only_by_force(client, args_mode):
    with client(track_changes=True, args_mode=args_mode) as sh:
        id = sh.run("rm ./*").changes["id"]
        assert sh.undo(id, paths=[Path(ODD_NAME)]).exit_code == 0
        assert os.listdir() == [ODD_NAME]
        Path("kept").write_text("later")
        assert (sh.undo(id, paths="kept").exit_code, Path("kept").read_text()) == (1, "later")
        assert (sh.undo(id, paths="kept", force=True).exit_code, Path("kept").read_text()) == (0, "first")


def test_paths_never_come_to_mean_a_whole_change():
    with Shell(track_changes=True) as sh:
        id = sh.run("rm ./*").changes["id"]
        for wrong in ({"id": id, "paths": []}, {"paths": ["kept"]}):
            with pytest.raises(ValueError, match="paths"):
                sh.undo(**wrong)
    assert os.listdir() == []


def test_a_model_that_gets_plain_output_is_still_told_what_it_changed():
    with Shell(track_changes=True) as sh:
        assert "kept" in ShellBackend(sh).execute("rm kept; echo done").output
    assert "made" in Agent({"timeout": 60, "shellhelper": {"track_changes": True}})(command="touch made; echo done")
