"""All that reaches into botocore: taking users' requests, and making our own."""
