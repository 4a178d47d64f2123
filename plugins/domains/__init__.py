"""Cutting a chain into domains, and scoring the result."""
