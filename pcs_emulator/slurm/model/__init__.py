"""What the doors take and give. Nothing here changes anything."""
