"""Sizes past which input is refused, before the memory is taken."""

ROWS = 200_000_000
COLUMNS = 10_000
LINE_BYTES = 2**20
TERMS = 200
ROBUST_REFITS = 100
GRID_POINTS = 10_000_000
GENERATED_ROWS = 50_000_000
PANELS = 100
PICTURE_INCHES = 100
TEXT_COLUMNS = 1_000
QUANTILES = 99
SEASONS = 8
RECENT_RUNS = 1_000
SWEEP_VALUES = 1_000
MAGNITUDES = {"x": 1e300, "y": 1e150}  # differences of x and squares of y stay finite
