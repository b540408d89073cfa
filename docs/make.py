"""Write docs/reference.md from --help, and redraw the pictures from the commands in the pages."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def shell(line, folder=None):
    plain = {name: value for name, value in os.environ.items() if "COLOR" not in name}
    environment = plain | {"PATH": PATH, "COLUMNS": "80", "PYTHONUTF8": "1"}
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )


def reference():
    parts = ["# Reference\n\nThe output of `--help`. `make docs` writes this page.\n"]
    for name in ("", "plot", "fit", "sweep", "check", "generate", "samples"):
        command = f"lwr {name}".strip()
        lines = (line.rstrip() for line in shell(f"{command} --help").stdout.splitlines())
        text = "\n".join(lines).strip("\n")
        parts.append(f"## {command}\n\n```text\n{text}\n```\n")
    return "\n".join(parts)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    """Those of lwr that the page shows, and any that prepare the sample data for them."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if re.search(r"(^|\| )lwr [a-z]|sample_data/", line)]


def pictures(page):
    return re.findall(r"pictures/([\w.]+)\)", page.read_text("utf-8"))


def main():
    (DOCS / "reference.md").write_text(reference(), "utf-8")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "sample_data", Path(folder, "sample_data"))
        for page in PAGES:
            for line in commands(page):
                print(f"$ {line}\n{shell(line, folder).stderr}", end="")
            for name in pictures(page):
                shutil.copy(Path(folder, name), DOCS / "pictures")


if __name__ == "__main__":
    main()
