"""Notice when Python imports the work tree's code instead of a temporary checkout's.

An editable install in a Python that setup did not create does that. Python writes the bytecode of
each module under `PYTHONPYCACHEPREFIX`, at the module's own path, which shows where it came from
and keeps it out of the work tree.
"""

from collections.abc import Mapping
from pathlib import Path


def with_bytecode_in(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Return `env` with the variables that make Python write all bytecode under `folder`."""
    return {**env, "PYTHONPYCACHEPREFIX": str(folder), "PYTHONDONTWRITEBYTECODE": ""}


def imported_from_work_tree(bytecode: Path, top: Path, checkout: Path) -> list[Path]:
    """Return the import roots in `checkout` whose modules were imported from `top` instead.

    Their bytecode is deleted, so that the next run is judged by itself.
    """
    roots = set()
    for file in list(bytecode.rglob("*.pyc")):
        folder = Path(top.anchor, file.parent.relative_to(bytecode)).resolve()
        if not folder.is_relative_to(top):
            continue
        root = checkout / folder.relative_to(top)
        if (root / f"{file.name.partition('.')[0]}.py").is_file():
            file.unlink()
            while root != checkout.parent and (root / "__init__.py").is_file():
                root = root.parent
            roots.add(root)
    return sorted(roots)
