"""The wall around moto. No other package imports it, patches it or names its private parts."""
