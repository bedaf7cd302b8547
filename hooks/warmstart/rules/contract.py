"""The bootstrap contract, as far as reading shows it: `bootstrap-broken` and `no-tests`."""

import codecs
from collections.abc import Iterator

from warmstart.logbook.store import Logbook
from warmstart.rules import repairs, testing
from warmstart.rules.finding import Finding, typed_path


def check(logbook: Logbook) -> Iterator[Finding]:
    """What would stop a newcomer from starting, testing, or finding the logbook."""
    paths = logbook.config.paths
    for path in (paths.agents, paths.progress, paths.decisions):
        if not logbook.snapshot.exists(path):
            yield _broken(path, 1, *repairs.missing(logbook, path))
    yield from check_script(logbook)
    yield from testing.check(logbook)


def check_script(logbook: Logbook) -> Iterator[Finding]:
    """Whether `init.sh` can be run at all, unless the config replaces every verb of it."""
    path = logbook.config.paths.init
    if None not in logbook.config.commands:
        return
    script = logbook.snapshot.read(path)
    if script is None:
        yield _broken(path, 1, *repairs.missing(logbook, path))
        return
    if not logbook.snapshot.is_executable(path):
        yield _broken(path, 1, f"{path} is not executable", repairs.make_executable(logbook, path))
    if found := _unreadable(logbook, path, script):
        yield found


def _unreadable(logbook: Logbook, path: str, script: bytes) -> Finding | None:
    """Why its interpreter could not read the script."""
    if script.startswith(codecs.BOM_UTF8):
        fix = repairs.rewrite(logbook, path, "tail -c +4")
        return _broken(path, 1, f"{path} opens with a byte order mark, which hides its `#!`", fix)
    shell, fault = logbook.repo.cache.remember("script", script, lambda: _syntax(script))
    before, crlf, _ = script.partition(b"\r\n")
    if crlf and (shell or b"\n" not in before):
        fix = repairs.rewrite(logbook, path, "tr -d '\\r'")
        return _broken(path, before.count(b"\n") + 1, f"{path} has CRLF line endings", fix)
    if fault:
        line, said = fault
        fix = f"correct it until this prints nothing: {shell} -n {typed_path(logbook.repo, path)}"
        return _broken(path, line, f"{shell} cannot read {path}: {said}", fix)
    return None


def _syntax(script: bytes) -> tuple[str | None, tuple[int, str] | None]:
    from warmstart.rules.shell.script import shell_of, syntax_error

    shell = shell_of(script.decode(errors="replace"))
    return shell, syntax_error(shell, script) if shell else None


def _broken(path: str, line: int, message: str, fix: str) -> Finding:
    return Finding("bootstrap-broken", path, line, message, fix)
