"""Decode, sanitise, search and print text that someone else wrote."""
