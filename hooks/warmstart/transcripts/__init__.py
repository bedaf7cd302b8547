"""Read the transcripts of coding agents into one `Session` type."""
