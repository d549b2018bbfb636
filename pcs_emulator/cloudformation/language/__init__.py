"""The template language. It knows nothing of stacks, and asks an `Environment` for what lies outside a template."""
