"""IAM's evaluation of policies, as plain logic."""
