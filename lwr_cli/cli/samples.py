"""lwr samples"""

import os
from pathlib import Path
lazy from importlib import resources

from lwr_cli.cli.console import Messages
from lwr_cli.cli.outputs import Outputs
from lwr_cli.options import Quiet
from lwr_cli.text import counted

COMMON = ["--quiet"]
EXAMPLES = ["lwr samples && lwr plot sample_data/inflation.csv"]
FOLDER = Path("sample_data")
INSTALLED = "lwr_cli_samples"  # where pyproject.toml puts that folder of the source


def samples(quiet: Quiet = False) -> int:
    """Save the data of the README and the guide.

    The files go to the folder sample_data. Any that are there already stay as they are.
    """
    FOLDER.mkdir(exist_ok=True)
    files = [
        file for file in resources.files(INSTALLED).iterdir() if file.name.endswith((".csv", ".md"))
    ]
    new = {str(FOLDER / file.name): file for file in files}
    new = {path: file for path, file in new.items() if not os.path.lexists(path)}
    with Outputs([], [*new]) as outputs:
        for path, file in new.items():
            with outputs.open(path) as copy:
                copy.write(file.read_bytes())
    kept = len(files) - len(new)
    said = f"Saved {counted(len(new), 'file')} to {FOLDER}"
    return Messages(quiet).finish([said + f", which had {kept} already" * bool(kept) + "."])
