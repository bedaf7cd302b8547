"""The hooks that pre-commit runs: one module for each hook id."""

from warmstart.doorway import collect_less

collect_less()  # here, to come before a hook's own imports
