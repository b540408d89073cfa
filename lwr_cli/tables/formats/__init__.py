"""Each kind of file -> batches of named columns."""
