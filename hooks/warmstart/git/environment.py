"""The variables with which git ties a process to one repository."""

import os

# `git rev-parse --local-env-vars`, less the settings given with `-c`. A hook inherits these, and a
# child that runs `git init` with them set turns the real repository into a bare one.
REPOSITORY_VARIABLES = frozenset((
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR",
    "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
))  # fmt: skip


def without_repository() -> dict[str, str]:
    """This process's environment, safe to hand to a child that may run git elsewhere."""
    return {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}
