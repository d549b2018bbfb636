"""What the doors give, in the API's members."""
