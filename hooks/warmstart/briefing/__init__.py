"""Facts in, text for the next session out."""
