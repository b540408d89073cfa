import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from matplotlib import pyplot

from docs import make
from lwr_cli.cli import generate


def test_the_reference_is_the_help():
    assert (make.DOCS / "reference.md").read_text("utf-8") == make.reference(), "run make docs"


def test_the_readme_and_then_the_guide_work_in_an_empty_folder(lwr, monkeypatch):
    monkeypatch.setattr(generate, "is_terminal", lambda _: True)
    for page in make.PAGES:
        for line in make.commands(page):
            if re.search("[|>]", line):
                done = make.shell(line)
                status, said = done.returncode, done.stderr
            else:  # in this process, which is far quicker
                done = lwr(line.removeprefix("lwr ").partition(" # ")[0])
                status, said = done.status, done.err
            assert status == ("# exits 1" in line), f"{line}\n{said}"
            assert ("warning" in said) == ("# warns" in line), f"{line}\n{said}"
        assert [name for name in make.pictures(page) if not Path(name).exists()] == []


@pytest.mark.parametrize("page", [make.ROOT / "README.md", make.DOCS / "python.md"])
def test_the_python_examples_run(page, monkeypatch):
    monkeypatch.chdir(make.ROOT)
    pyplot.switch_backend("agg")
    names = {}
    exec("".join(block for block in make.blocks(page, "python") if "dask" not in block), names)
    pyplot.close("all")
    assert names["model"].used.all()


def test_the_dask_script_gives_the_fits_of_the_command(lwr):
    (script,) = (
        block for block in make.blocks(make.DOCS / "python.md", "python") if "dask" in block
    )
    Path("script.py").write_text(script)
    lwr("samples")
    subprocess.run([sys.executable, "script.py"], check=True)
    found = pd.read_csv("fits.csv").sort_values(["soil", "day"])
    expected = lwr("fit sample_data/growth.csv --by soil").table
    assert list(found.soil) == list(expected.soil)
    assert found.fit.to_numpy() == pytest.approx(expected.fit.to_numpy())


@pytest.mark.parametrize("page", make.PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./]+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
