"""The virtual shell in which commands and jobs run. Nothing of it reaches the host."""
