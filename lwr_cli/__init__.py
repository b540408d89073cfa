"""Locally weighted regression. The Python interface is `lwr_cli.core`."""

__version__ = "0.2.0"
