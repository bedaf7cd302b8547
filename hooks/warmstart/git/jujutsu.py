"""Refuse a Jujutsu working copy that git does not know as a work tree.

Git would look further up, and answer for the checkout around it. Pointing git at the working copy
is no cure, since `HEAD` and the index would still be that checkout's. The after-tool hook runs
this, so it imports little.
"""

import os

from warmstart.errors import WarmstartError


def reject_jujutsu_workspace(start: str) -> None:
    """Raise an error if the nearest working copy around `start` has `.jj` but no `.git`."""
    folder = os.path.realpath(start)
    while not os.path.exists(os.path.join(folder, ".git")):
        if os.path.isfile(store := os.path.join(folder, ".jj", "repo")):
            raise WarmstartError(
                f"{folder} is a jj workspace, and git cannot see its files or its commit",
                "work in the main checkout, or in a second one made with `git worktree add`",
            )
        if os.path.isdir(store):
            raise WarmstartError(
                f"{folder} is a jj repository that git cannot see", "jj git colocation enable"
            )
        if folder == (folder := os.path.dirname(folder)):
            return
