"""Ready settings for running a sweep in parallel."""
