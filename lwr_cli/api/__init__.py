"""The Python interface: arrays and data frames in, models out. Import it from `lwr_cli.core`."""
