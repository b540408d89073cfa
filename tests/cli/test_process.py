"""The installed program, in pipes and at a terminal."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from designs import make

from lwr_cli import __version__, processes
from lwr_cli.core import fit
from lwr_cli.jobs import choosing
from lwr_cli.parallel import workers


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
        ("fit d.csv --tau 1", {"pandas", "matplotlib", "scipy", "pydantic"}),
    ],
)
def test_a_run_loads_only_what_it_needs(line, unneeded):
    Path("d.csv").write_text("x,y\n1,2\n2,3\n3,5\n")
    log = piped(f"PYTHONPROFILEIMPORTTIME=1 lwr {line}").stderr
    loaded = {entry.split("|")[-1].strip() for entry in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & unneeded


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("lwr fit d.csv >&-", 2),
        ("lwr fit <&-", 2),
        ("lwr fit d.csv > /dev/full", 2),
        ("lwr --help > /dev/full", 2),
        ("lwr --help | true", 0),
        ("lwr fit d.csv -o out.csv <&- >&- 2>&-", 0),
        ("lwr fit d.csv -o out.csv 2> /dev/full", 0),
        ("lwr fit d.csv -o out.csv --tau inf --max-rmse 0 2>&-", 1),
        ("ulimit -s 99000000 && ulimit -v 20000000; lwr fit many.csv", 0),  # no thread can start
        ("MPLBACKEND=module://absent.inline lwr plot d.csv", 0),
        ("cp d.csv $'\\xff.csv'; echo 4, >> $'\\xff.csv'; lwr fit $'\\xff.csv' --report r.json", 0),
    ],
)
def test_only_a_gate_exits_1(line, status):
    Path("d.csv").write_text("x,y\n1,2\n2,3\n3,5\n")
    Path("many.csv").write_text("x,y\n" + "1,2\n2,3\n3,5\n" * 99)
    done = piped(line)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr


def test_messages_do_not_join_the_rows_when_standard_error_is_closed():
    assert len(piped("lwr generate --n 9 | lwr fit 2>&-").stdout.splitlines()) == 10


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_partial_file(stop):
    os.mkfifo("report")
    Path("d.csv").write_text("x,y\n1,2\n2,3\n3,5\n")
    # It writes the rows, and then waits for a reader of the report.
    process = subprocess.Popen(["lwr", "fit", "d.csv", "-o", "out.csv", "--report", "report"])
    if not Path(f"/proc/{process.pid}/fd").is_dir():
        process.kill()
        pytest.skip("needs /proc")
    while not any(has_rows(path) for path in Path(f"/proc/{process.pid}/fd").iterdir()):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(stop)
    assert process.wait() == (-stop if stop == signal.SIGKILL else 130)
    assert sorted(os.listdir()) == ["d.csv", "report"]


def has_rows(path):
    with suppress(OSError):
        return path.is_file() and path.read_bytes().startswith(b"x,y,fit")
    return False


def test_a_users_matplotlibrc_does_not_move_the_dates():
    Path("d.csv").write_text("x,y\n2026-01-01T10:00,2\n2026-01-01T11:00,3\n2026-01-01T12:00,5\n")
    piped("lwr plot d.csv -o plain.svg")
    Path("matplotlibrc").write_text("date.epoch: 0000-12-31T00:00:00\ntimezone: Asia/Tokyo\n")
    piped("lwr plot d.csv -o mine.svg")
    assert Path("mine.svg").read_text() == Path("plain.svg").read_text()


def test_escape_codes_in_cells_reach_a_pipe_but_not_a_terminal():
    Path("d.csv").write_text("x,y,n\x1b\n1,2,\x1b]0;a\x07\n2,3,\x9b2J\n3,5,c\n")
    _, screen = at_a_terminal("lwr fit d.csv -q")
    assert not set(screen) & set("\x1b\x07\x9b")
    assert r"\x1b]0;a\x07" in screen
    assert "\x1b]0;a\x07" in piped("lwr fit d.csv").stdout


def write_groups(count):
    x, y = make(rows=20 * count)
    rows = pd.DataFrame({"x": x[:, 0], "y": y, "group": np.arange(len(y)) % count})
    rows.loc[(rows.group == 3) & (rows.index > 3), "y"] = np.nan
    rows.to_csv("groups.csv", index=False)
    return rows


def test_groups_that_are_searched_in_processes_get_their_own_fits():
    rows = write_groups(choosing.FROM_GROUPS)
    done = piped("lwr fit groups.csv --by group -o out.csv")
    assert "no fit for 1 group: 3 (too few rows)" in done.stderr
    assert len(done.stderr.splitlines()) == 3
    fits = pd.read_csv("out.csv").fit
    for group in (0, 4, choosing.FROM_GROUPS - 1):
        own = rows[rows.group == group]
        np.testing.assert_allclose(fits[own.index], fit(own.x, own.y).fitted, atol=1e-6)


@pytest.mark.skipif(sys.platform != "linux" or workers() == 1, reason="needs /proc and two cores")
@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)]
)
def test_a_search_that_is_stopped_leaves_no_process_to_hold_the_pipe(send, number):
    write_groups(2000)
    command = ["lwr", "fit", "groups.csv", "--by", "group", "-o", "out.csv"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while process.poll() is None and len(children.read_text().split()) <= workers():
        time.sleep(0.02)
    time.sleep(0.5)
    send(process.pid, number)
    _, said = process.communicate()
    assert (process.returncode, said) == (130, b"") or number == -process.returncode == 9
    assert not Path("out.csv").exists()


def test_groups_are_searched_where_no_process_can_start(lwr, monkeypatch):
    def refuse(*_):
        raise OSError

    monkeypatch.setattr(processes, "ProcessPoolExecutor", refuse)
    monkeypatch.setattr(choosing, "FROM_GROUPS", 2)
    write_groups(3)
    assert "60 rows in 3 groups" in lwr("fit groups.csv --by group").err
