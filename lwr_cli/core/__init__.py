"""Arrays in, arrays out. Nothing here prints or opens a file. To learn the method, read `lwr`."""

from lwr_cli.core.inference.bands import Band
from lwr_cli.core.model import Model, fit
from lwr_cli.errors import InputError
lazy from lwr_cli.core.changes.interface import Check, check
lazy from lwr_cli.core.selection.comparison import Candidate, Sweep, sweep

__all__ = ["Band", "Candidate", "Check", "InputError", "Model", "Sweep", "check", "fit", "sweep"]
