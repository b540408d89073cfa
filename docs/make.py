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
    for command in ("lwr", "lwr generate", "lwr fit", "lwr plot", "lwr sweep", "lwr check"):
        lines = (line.rstrip() for line in shell(f"{command} --help").stdout.splitlines())
        text = "\n".join(lines).strip("\n")
        parts.append(f"## {command}\n\n```text\n{text}\n```\n")
    return "\n".join(parts)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run_commands(page, folder):
    """Run each lwr command that the page shows, beside sample_data, and yield its outcome."""
    (folder / "sample_data").symlink_to(ROOT / "sample_data")
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if re.search(r"(^|\| )lwr [a-z]", line):
            # There is no terminal here, so generate must be told to save its file.
            yield line, shell(re.sub(r"^lwr generate --n \d+", r"\g<0> -o data.csv", line), folder)


def main():
    (DOCS / "reference.md").write_text(reference(), "utf-8")
    for page in PAGES:
        with tempfile.TemporaryDirectory() as folder:
            for line, done in run_commands(page, Path(folder)):
                print(f"$ {line}\n{done.stderr}", end="")
            for name in re.findall(r"pictures/([\w.]+)\)", page.read_text("utf-8")):
                shutil.copy(Path(folder, name), DOCS / "pictures")


if __name__ == "__main__":
    main()
