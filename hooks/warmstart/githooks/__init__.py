"""The hooks that pre-commit runs: one module for each hook id."""
