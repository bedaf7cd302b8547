"""warmstart's own repository as a project would get it: committed, tagged, and free to change."""

import os
import shutil
from pathlib import Path

import pytest

from support.project import Project

ROOT = Path(__file__).parents[2]
TEMPLATE = (
    "copier.yml", "copier-template", ".gitattributes", "hooks/warmstart/scaffold/site_files.txt",
)  # fmt: skip
PRODUCT = (
    *TEMPLATE, "hooks", "scripts", "pyproject.toml", "hatch_build.py",
    ".pre-commit-hooks.yaml", "README.md", "LICENSE",
)  # fmt: skip


def copy_parts(path, parts):
    for name in parts:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / name, path / name, ignore=ignore, dirs_exist_ok=True)
        else:
            shutil.copy(ROOT / name, path / name)
    return path


def release(path, parts=TEMPLATE):
    """A repository of the working tree's `parts`, tagged v0.1.0."""
    source = Project.create(copy_parts(path, parts))
    source.commit("Release")
    source.git("tag", "v0.1.0")
    return source


def copier_copy(source, destination, *, overwrite=False, quiet=True, **answers):
    """`copier copy --defaults`, without trust, in this process."""
    import copier  # it takes its copy of the environment on import, so not during collection

    copier.run_copy(
        str(source), destination, answers, defaults=True, overwrite=overwrite, quiet=quiet
    )
    return Project(destination)


@pytest.fixture(scope="session", autouse=True)
def compiling_once():
    """Half of a render goes on Jinja compiling texts that it compiled for the last one."""
    from jinja2 import Environment

    compile_text, known = Environment.compile, {}

    def remembered(environment, source, name=None, *args, **options):
        key = (source, name, environment.trim_blocks)
        if key not in known:
            known[key] = compile_text(environment, source, name, *args, **options)
        return known[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Environment, "compile", remembered)
        yield


def contents(project):
    """Every file and folder outside `.git`, and the git hooks, with content and permissions."""
    paths = [path for path in project.path.rglob("*") if ".git" not in path.parts]
    paths += (project.path / ".git/hooks").glob("*")
    return {
        path.relative_to(project.path).as_posix(): (_content(path), path.lstat().st_mode)
        for path in paths
    }


def only_adds(before, after):
    """Whether every line of `before` is still in `after`, in order."""
    remaining = iter(after.splitlines(keepends=True))
    return all(line in remaining for line in before.splitlines(keepends=True))


def printed_commands(text, after):
    """The indented lines that follow the line which holds `after`, as one script."""
    paragraph = text[text.index(after) :].split("\n\n")[0]
    return "\n".join(line for line in paragraph.splitlines()[1:] if line.startswith("  "))


def _content(path):
    if path.is_symlink():
        return os.readlink(path)
    return path.read_bytes() if path.is_file() else None
