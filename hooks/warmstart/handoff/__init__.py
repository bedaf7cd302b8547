"""Write a handoff from its author's words, git, test records and agent sessions."""
