"""The controller's rules: which jobs it takes, what they wait for, where they run and how they end."""
