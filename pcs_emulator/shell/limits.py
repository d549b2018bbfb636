"""What bounds a command or a job, with all that it starts."""

MAX_SCRIPT = 1024 * 1024  # Characters, and the same of input.
MAX_COMMANDS = 100_000  # Of one shell.
MAX_OUTPUT = 8 * 1024 * 1024
MAX_DISK = 64 * 1024 * 1024  # Checked at a script's end. bashkit's own limit of 100 MB stops one that has none.
MAX_DEPTH = 32  # Of scripts, sudo and the like within each other.
MAX_TASKS = 512  # Of one step.
MAX_SLEEPS = 10_000
MAX_REPEATS = 1000  # Of one call to one of our programs, while the clock stands still.
MAX_GENERATIONS = 1000  # Of jobs that submit jobs, and of a job's restarts.
MAX_BUSY_SECONDS = 4  # Of the processor, between two waits.
MAX_STUCK_SECONDS = 30  # Of real time, for bashkit's commands that wait by the wall clock.
