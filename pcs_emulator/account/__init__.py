"""The rest of the account, served by moto, which loads on first need."""
