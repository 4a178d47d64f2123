"""Logged runs: where they are kept, what is recorded of them, and reading them back."""
