"""Files <-> named columns of numbers, dates and labels."""
