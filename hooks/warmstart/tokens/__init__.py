"""Exact token counts, from a vocabulary that ships with the package."""
