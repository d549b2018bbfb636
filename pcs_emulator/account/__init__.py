"""The rest of the account, served by moto. No other package imports moto, and this one only on first need."""
