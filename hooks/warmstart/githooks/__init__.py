"""Provide the hooks that pre-commit runs, one module for each hook id."""

from warmstart.error_handler import tune_gc

tune_gc()  # here, so that it runs before a hook's own imports
