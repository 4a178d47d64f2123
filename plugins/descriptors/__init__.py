"""The built-in descriptors."""
