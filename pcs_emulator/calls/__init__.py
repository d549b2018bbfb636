"""The one chain that every call goes through, and what it keeps: injected errors, the log and the needs."""
