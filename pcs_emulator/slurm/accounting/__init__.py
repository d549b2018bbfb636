"""The accounting database's rules."""
