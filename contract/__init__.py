"""What AWS publishes about PCS, as facts, and the black-box suite that holds the emulator to it."""
