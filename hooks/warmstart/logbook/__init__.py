"""Markdown to records and back; which handoff is current, and how far behind."""
