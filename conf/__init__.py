"""Hydra's configs. Plugins add their own options to the groups when they register."""
