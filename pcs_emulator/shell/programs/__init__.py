"""The programs that a node has besides bashkit's, or in their place."""
