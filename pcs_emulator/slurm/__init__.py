"""Slurm, on the emulator's clock. `controller` and `database` are its doors, and `rest` is a front end of theirs."""
