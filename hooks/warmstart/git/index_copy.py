"""Let git work on a copy of the index, to learn about the work tree without changing anything."""

import contextlib
import shutil
from collections.abc import Iterator

from warmstart.git.repo import Repo, env_without_repository


@contextlib.contextmanager
def with_index_copy(repo: Repo) -> Iterator[Repo]:
    """Yield the same repository, with an index and a store for new objects that are thrown away."""
    with repo.local_state.scratch_dir() as folder:
        if (repo.git_dir / "index").exists():
            shutil.copy2(repo.git_dir / "index", folder)  # git compares its time with the files'
        (folder / "objects/info").mkdir(parents=True)
        (folder / "objects/info/alternates").write_bytes(bytes(repo.common_dir / "objects"))
        location = {
            "GIT_DIR": str(repo.git_dir),
            "GIT_WORK_TREE": str(repo.top),
            "GIT_INDEX_FILE": str(folder / "index"),
            "GIT_OBJECT_DIRECTORY": str(folder / "objects"),
        }
        with contextlib.closing(Repo(repo.top, env_without_repository() | location)) as copy:
            yield copy
