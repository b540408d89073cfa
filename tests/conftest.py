import gc
import io
import json
import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from lwr_cli.cli.app import UNFORESEEN, run
from lwr_cli.core.engine import lattice, panels, routes
from lwr_cli.tables import source, table
from lwr_cli.tables.formats import delimited, parquet

SAMPLES = Path(__file__).parents[1] / "sample_data"

gc.set_threshold(200_000)  # as the command does


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status in (0, 1), self.err
        table = pd.read_csv(io.StringIO(self.out), dtype=str)
        for name in table:
            with suppress(ValueError):
                table[name] = table[name].map(float)  # pandas's own parser may lose the last digit
        return table

    @property
    def report(self):
        """The file r.json, which must be strict JSON."""
        assert self.status in (0, 1), self.err
        return json.loads(Path("r.json").read_text(), parse_constant=pytest.fail)

    def assert_refused(self, *words):
        assert (self.status, self.out) == (2, "")
        assert self.err.startswith("error: ")
        assert self.err.count("\n") == 1
        assert [word for word in words if word not in self.err] == [], self.err


@pytest.fixture
def lwr(tmp_path, monkeypatch, capfd):
    """Runs a command in an empty folder. Each keyword writes NAME.csv, and @ is sample_data."""
    monkeypatch.chdir(tmp_path)

    def call(line, stdin=None, **files):
        for name, content in files.items():
            if isinstance(content, dict):
                content = pd.DataFrame(content).to_csv(index=False)
            Path(f"{name}.csv").write_bytes(content.encode() if type(content) is str else content)
        if stdin is not None:
            Path("piped").write_text(stdin)
        words = [str(SAMPLES / w[1:]) if w[:1] == "@" else w for w in shlex.split(line)]
        with open("/dev/null" if stdin is None else "piped") as source:
            monkeypatch.setattr(sys, "stdin", source)
            outcome = Outcome(run(words), *capfd.readouterr())
        assert outcome.status != UNFORESEEN, outcome.err
        return outcome

    return call


@pytest.fixture
def fast_path(monkeypatch):
    """Takes every shortcut at any size."""
    monkeypatch.setattr(routes, "BINS_FROM_ROWS", 0)
    monkeypatch.setattr(panels, "FROM_QUERIES", 0)
    monkeypatch.setattr(lattice, "FROM_ROWS", 0)


@pytest.fixture(params=["whole", "in batches"])
def any_batches(request, monkeypatch):
    """Also reads a small file as a large one is read: in many batches, and twice."""
    if request.param == "in batches":
        monkeypatch.setattr(delimited, "STRETCH_BYTES", (23, 23))
        monkeypatch.setattr(delimited, "FOOTER_LINES", 3)
        monkeypatch.setattr(parquet, "BATCH_ROWS", 2)
        monkeypatch.setattr(source, "SCAN_BYTES", 23)
        monkeypatch.setattr(table, "KEPT_BYTES", 1)


def pytest_addoption(parser):
    parser.addoption("--draws", type=int, default=40, help="random problems for each property")


def pytest_generate_tests(metafunc):
    draws = metafunc.config.getoption("draws")
    for name, count in (("seed_of_draw", draws), ("seed_of_slow_draw", draws // 10)):
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, range(count))
