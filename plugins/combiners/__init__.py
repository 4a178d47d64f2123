"""The built-in combiners."""
