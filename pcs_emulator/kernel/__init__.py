"""What every part builds on: the timeline, the journal, ids, and who calls from where."""
