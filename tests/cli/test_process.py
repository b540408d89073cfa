"""The installed program, in pipes and at a terminal."""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from lwr_cli import __version__


@pytest.fixture(autouse=True)
def _shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("TERM", "xterm")
    for name in ("NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


def piped(line):
    command = ["bash", "-o", "pipefail", "-c", line]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def at_a_terminal(line):
    """The exit status and the screen."""
    ours, theirs = pty.openpty()
    process, screen = (
        subprocess.Popen(["bash", "-c", line], stdin=theirs, stdout=theirs, stderr=theirs),
        b"",
    )
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while piece := terminal.read(4096):
            screen += piece
    return process.wait(), screen.decode()


def test_the_first_three_commands_at_a_terminal():
    status, screen = at_a_terminal(
        "lwr generate --n 1000 && lwr plot data.csv --tau 0.1 && lwr sweep --taus 0.01,0.1,1"
    )
    assert status == 0
    assert sorted(os.listdir()) == ["data.csv", "data.lwr.png", "demo.sweep.png"]
    assert "✓" in screen
    assert "warning" not in screen


def test_generate_keeps_an_existing_file_and_no_color_is_honoured():
    Path("data.csv").write_text("mine")
    coloured, plain = at_a_terminal("lwr generate"), at_a_terminal("NO_COLOR=1 lwr generate")
    assert (coloured[0], Path("data.csv").read_text()) == (2, "mine")
    assert "31m" in coloured[1]
    assert "31m" not in plain[1]


def test_a_closed_pipe_ends_quietly():
    done = piped("lwr generate --n 50000 | lwr fit --tau 0.1 | head -1")
    assert (done.returncode, done.stdout, done.stderr) == (0, "x,y,fit,residual\n", "")


def test_the_version():
    assert piped("lwr --version").stdout == f"lwr {__version__}\n"


def test_completion_offers_the_options():
    assert (
        piped("COMP_WORDS='lwr fit --ta' COMP_CWORD=2 _LWR_COMPLETE=complete_bash lwr").stdout
        == "--tau\n"
    )


def test_the_log_of_a_ci_job_holds_no_control_codes():
    Path("d.csv").write_text("a\x1b[31m,b,c\n1,2,3\n")
    done = piped("export CI=true GITHUB_ACTIONS=true; lwr fit --help; lwr fit d.csv")
    assert "Usage" in done.stdout
    assert "error" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("line", "unneeded"),
    [
        ("fit --help", {"numpy", "pandas", "matplotlib", "pyarrow", "scipy"}),
        ("fit d.csv --tau 1", {"pandas", "matplotlib", "scipy"}),
    ],
)
def test_a_run_loads_only_what_it_needs(line, unneeded):
    Path("d.csv").write_text("x,y\n1,2\n2,3\n3,5\n")
    log = piped(f"PYTHONPROFILEIMPORTTIME=1 lwr {line}").stderr
    loaded = {entry.split("|")[-1].strip() for entry in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & unneeded
