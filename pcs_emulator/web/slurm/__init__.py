"""slurmrestd: its HTTP, its paths and its records."""
