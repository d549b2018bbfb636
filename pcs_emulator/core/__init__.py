"""The lock, the World, and work outside the lock. It wires the packages below together."""
