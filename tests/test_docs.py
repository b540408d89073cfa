import re

import pytest

from docs import make


def pages_with(language):
    pages = [page for page in make.PAGES if "lwr" in "".join(make.blocks(page, language))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def test_the_reference_is_the_help():
    assert (make.DOCS / "reference.md").read_text("utf-8") == make.reference(), "run make docs"


@pages_with("sh")
def test_the_commands_end_as_the_page_says(page, tmp_path):
    for line, done in make.run_commands(page, tmp_path):
        assert done.returncode == ("# exits 1" in line), f"{line}\n{done.stderr}"
        assert ("warning" in done.stderr) == ("# warns" in line), f"{line}\n{done.stderr}"
    for name in re.findall(r"pictures/([\w.]+)\)", page.read_text("utf-8")):
        assert (tmp_path / name).exists()


@pages_with("python")
def test_the_python_examples_run(page, monkeypatch):
    monkeypatch.chdir(make.ROOT)
    names = {}
    exec("".join(make.blocks(page, "python")), names)
    assert len(names["model"].fitted) == len(names["y"])


@pytest.mark.parametrize("page", make.PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./]+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
