"""What `stale-path` and `stale-command` need to know: what a file names, and what became of it."""
