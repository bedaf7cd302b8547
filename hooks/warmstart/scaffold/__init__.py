"""Seed, adopt and update a repository."""
