"""The warmstart command: one module for each subcommand."""
