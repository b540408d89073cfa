"""A peer in R, on many cases."""

import hashlib
import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array

EACH_CASE = """
paths <- commandArgs(trailingOnly = TRUE)
cases <- jsonlite::read_json(paths[1], simplifyVector = TRUE, simplifyDataFrame = FALSE)
jsonlite::write_json(lapply(cases, answer), paths[2], digits = 8)
"""


def answers_of_r(script: str, cases: Sequence[NamedTuple]) -> list[Array]:
    """Of the function `answer` in the script. They take minutes, so they are kept in the
    temporary folder."""
    given = json.dumps([case._asdict() for case in cases], default=np.ndarray.tolist)
    digest = hashlib.sha256((script + given).encode()).hexdigest()
    kept = Path(tempfile.gettempdir()) / f"lwr-quality-{digest[:16]}.json"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, "peer.R")
            program.write_text(script + EACH_CASE)
            inputs = Path(folder, "cases.json")
            inputs.write_text(given)
            subprocess.run(["Rscript", program, inputs, kept], check=True)
    return [np.array(answer) for answer in json.loads(kept.read_text())]
