"""Record decisions, and judge whether a change breaks them."""
