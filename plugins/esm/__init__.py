"""ESM-2, shared by the `esm2` encoder and the `contacts` descriptor. Only `network` imports torch."""
