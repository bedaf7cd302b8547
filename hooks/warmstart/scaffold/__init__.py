"""Seeding, adopting and updating a repository."""
