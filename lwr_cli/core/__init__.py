"""Arrays in, arrays out. Nothing here prints or opens a file. To learn the method, read `lwr`.

This file gathers the names that Python users import. `lwr_cli.api` defines those that read frames.
"""

from lwr_cli.errors import InputError
lazy from lwr_cli.api.checking import Check, check
lazy from lwr_cli.api.fitting import fit, sweep
lazy from lwr_cli.api.model import Model
lazy from lwr_cli.core.inference.bands import Band
lazy from lwr_cli.core.selection.comparison import Candidate, Sweep

__all__ = ["Band", "Candidate", "Check", "InputError", "Model", "Sweep", "check", "fit", "sweep"]
