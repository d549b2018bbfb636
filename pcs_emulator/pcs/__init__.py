"""PCS itself. It knows no HTTP, moto or boto3; account.py states what it needs from the other services."""
