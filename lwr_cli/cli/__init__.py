"""The commands. Each imports numpy and the rest only when it runs, so that --help is quick."""
