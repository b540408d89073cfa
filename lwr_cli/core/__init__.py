"""Arrays in, arrays out. Nothing here prints or opens a file."""

from lwr_cli.core.comparison import Candidate, Sweep, sweep
from lwr_cli.core.intervals import Band
from lwr_cli.core.model import Model, fit
from lwr_cli.errors import InputError

__all__ = ["Band", "Candidate", "InputError", "Model", "Sweep", "fit", "sweep"]
