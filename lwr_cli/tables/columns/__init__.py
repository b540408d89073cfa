"""The cells of a column -> numbers, dates, classes or groups, a batch at a time."""
