"""Times, memory and coverage. Each file with a main is a script."""
