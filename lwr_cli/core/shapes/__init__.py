"""Logs and seasons: what is taken out of y before a curve is fitted, and put back after."""
