"""One function for each operation: find, refuse, change, schedule, reply."""
