"""Jobs and the scheduler. Plain logic on the emulator's clock: no script is run."""
