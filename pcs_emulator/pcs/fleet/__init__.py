"""The instances behind a group's nodes."""
