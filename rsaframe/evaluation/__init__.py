"""Splits, metrics, intervals and comparisons."""
