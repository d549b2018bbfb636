"""The ways in from a test: `Emulator`, `mock_pcs` and the pytest plugin."""
