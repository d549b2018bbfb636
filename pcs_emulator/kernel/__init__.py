"""What every part builds on: time, ids, callers, settings, errors, the log and the wire."""
