"""The stack engine: what is refused at once, what an operation would do, and doing it."""
