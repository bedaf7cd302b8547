"""Read Markdown into records, and write records back. Knows nothing of git."""
