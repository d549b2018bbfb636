"""The command line: `serve`, `check` and `control`."""
