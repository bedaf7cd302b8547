"""Handling text that someone else wrote."""
