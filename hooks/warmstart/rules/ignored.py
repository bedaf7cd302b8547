"""Logbook files that git would never offer to commit."""

import posixpath
import re
from collections.abc import Iterator

from warmstart.config import CONFIG_PATH, LAUNCHER_PATH
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook
from warmstart.rules import repairs
from warmstart.rules.finding import Finding

NEXT_HANDOFF = "2000-01-01-branch-0000.md"


def check(logbook: Logbook) -> Iterator[Finding]:
    """A file that is already tracked is safe; the next branch's handoff never is."""
    paths = logbook.config.paths
    files = (paths.agents, paths.progress, paths.decisions, paths.init, CONFIG_PATH, LAUNCHER_PATH)
    future = f"{paths.handoffs}/{NEXT_HANDOFF}"
    for path, (source, line) in _ignored(logbook.repo, [*files, future]).items():
        what = f"new handoffs in {paths.handoffs}" if path == future else path
        fix = _taking_back(logbook.repo, path, source)
        if _is_shared(source):
            yield Finding("not-wired", source, line, f"git ignores {what}", fix)
        else:
            yield Finding("not-wired", CONFIG_PATH, 1, f"git ignores {what} ({source}:{line})", fix)


def _ignored(repo: Repo, paths: list[str], *options: str) -> dict[str, tuple[str, int]]:
    """Each ignored path, with the file and the line that ignore it."""
    asked = "\0".join(f"./{path}" for path in paths).encode(errors="surrogateescape")
    check_ignore = ("--no-literal-pathspecs", "check-ignore", "-v", "-z", "--stdin")
    said = repo.ask(*check_ignore, *options, input=asked)
    words = iter((said or "").split("\0"))
    return {
        path.removeprefix("./"): (source, int(line))
        for source, line, pattern, path in zip(words, words, words, words, strict=False)
        if not pattern.startswith("!")
    }


def _taking_back(repo: Repo, path: str, source: str) -> str:
    """Git does not look into an ignored folder: open each, and keep the rest of it ignored."""
    file = source if _is_shared(source) else ".gitignore"
    parts = path.split("/")
    folders = ["/".join(parts[:depth]) for depth in range(1, len(parts))]
    asked = [folder if (repo.top / folder).is_dir() else f"{folder}/" for folder in folders]
    closed = [_pattern(folder, file) for folder in _ignored(repo, asked, "--no-index")]
    lines = [line for folder in closed for line in (f"!{folder}/", f"{folder}/*")]
    last = _pattern(path, file).replace(NEXT_HANDOFF, "*.md")
    return repairs.append(repo, file, *lines, f"!{last}")


def _pattern(path: str, file: str) -> str:
    relative = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{file}"))
    return "/" + re.sub(r"[*?\[\\]", r"\\\g<0>", relative)


def _is_shared(source: str) -> bool:
    """Is it a `.gitignore` of the work tree, and not one user's own list?"""
    return posixpath.basename(source) == ".gitignore" and not re.match(r"/|\w:|\.\./", source)
