"""Keep what the after-tool hook delivers ready to send, and notice when it is out of date.

Reading the logbook takes many times as long as the hook may. So the result is stored, with the size
and time of each file that it came from, and is built again only when one of those differs.
"""

import json
import os
from functools import cache

from warmstart.agents.index_format import Entry, Rule, is_current, stamp
from warmstart.sessions.session_state import SessionState
from warmstart.text.globs import any_path_matches
from warmstart.transcripts.json_values import (
    JsonObject,
    list_at,
    parse_object,
    string_at,
    strings_at,
    value_at,
)

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any

_REF_STORES = ("packed-refs", "refs/heads", "refs/remotes", "reftable")


def entries_near(session: SessionState, paths: list[str]) -> list[Entry]:
    """Return the entries that may apply to `paths` or to files under them, newest first."""
    return _near(_logbook_index(session, "entries", paths), paths)


def latest_entries(session: SessionState) -> dict[str, list[str]]:
    """Return, by key, the entries that the logbook's last change added or amended.

    Each has its title, and then the key of the version that it replaced, if there was one.
    """
    latest = parse_object(_logbook_index(session, "entries", []).get("latest"))
    return {key: strings_at(latest, key) for key in latest}


def checks_on(session: SessionState, paths: list[str]) -> "list[dict[str, Any]]":
    """Return the paths and checks of each decision that the gate would apply to any of `paths`."""
    index = _logbook_index(session, "checks", paths)
    joined = "\0".join(paths)
    rows = (row for row in list_at(index, "checks") if isinstance(row, list))
    near = (check for literals, check in rows if any(text in joined for text in literals))
    return [check for check in near if any_path_matches(check["applies_to"], paths)]


def history_near(
    session: SessionState, paths: list[str]
) -> tuple[list[Entry], dict[str, list[str]]]:
    """Return the reverts that may apply to `paths`, and the other branches that change each."""
    stamps, index = _ref_stamps(session), _load(session, "history")
    # A commit here matters only if it may land another branch's change, or is a revert.
    has_any = any(strings_at(index, "files", path) for path in paths)
    has_moved = index.get("own") != stamps["own"]
    is_unchecked = has_moved and index.get("checked") != stamps["own"]
    if (
        index.get("others") != stamps["others"]
        or (has_moved and has_any)
        or (is_unchecked and _differs_by_revert(session, string_at(index, "head")))
    ):
        from warmstart.agents.index_builder import build_history

        index = _save(session, "history", stamps | build_history(session, index))
    elif is_unchecked:
        _save(session, "history", index | {"checked": stamps["own"]})
    branches = {path: names for path in paths if (names := strings_at(index, "files", path))}
    return _near(index, paths), branches


def rules_at(session: SessionState, files: list[tuple[str, str, str]]) -> list[Rule]:
    """Return the rules in these files, each given as its path, its kind and its folder."""
    index = _load(session, "rules") if files else {}
    stored = parse_object(index.get("files"))
    stamps = {path: stamp([os.path.join(session.top, path)]) for path, _, _ in files}
    if stale := [file for file in files if value_at(stored, file[0], "stamp") != stamps[file[0]]]:
        from warmstart.agents.index_builder import build_rule

        for file in stale:
            stored[file[0]] = {"stamp": stamps[file[0]], "rule": build_rule(session, *file)}
        stored = parse_object(_save(session, "rules", {"files": stored})["files"])
    return [Rule._make(row) for path in stamps if (row := list_at(stored, path, "rule"))]


@cache  # every index needs them, and a `SessionState` lasts for one run of the hook
def _ref_stamps(session: SessionState) -> JsonObject:
    """Return a stamp of the branch that is checked out, and one of HEAD and all other branches."""
    head = _read(os.path.join(session.git_dir, "HEAD")).decode(errors="replace").strip()
    own_ref = os.path.normpath(os.path.join(session.common_git_dir, head.removeprefix("ref: ")))
    stores = [os.path.join(session.common_git_dir, name) for name in _REF_STORES]
    return {"others": f"{head} {stamp(stores, without=own_ref)}", "own": stamp([own_ref])}


def _logbook_index(session: SessionState, name: str, paths: list[str]) -> JsonObject:
    """Return the index "entries" or "checks", built again if the logbook or a branch has moved."""
    index, refs = _load(session, name), _ref_stamps(session)["others"]
    named = [os.path.join(session.top, path) for path in paths]
    if index.get("refs") == refs and is_current(index, named):
        return index
    from warmstart.agents.index_builder import build_checks, build_entries

    build = {"entries": build_entries, "checks": build_checks}[name]
    return _save(session, name, build(session, index) | {"refs": refs})


def _near(index: JsonObject, paths: list[str]) -> list[Entry]:
    joined, folders = "\0".join(paths), tuple(f"{path}/" for path in paths)
    by_literal = parse_object(index.get("by_literal"))
    near = [text for text in by_literal if text in joined or text.startswith(folders)]
    numbers = {n for text in near for n in list_at(by_literal, text) if isinstance(n, int)}
    rows = list_at(index, "entries")
    return [Entry(*json.loads(str(rows[n]))) for n in sorted(numbers)]


def _differs_by_revert(session: SessionState, commit: str) -> bool:
    """Return whether a commit that only one of `commit` and HEAD has may be a revert."""
    options = ("-1", "--regexp-ignore-case", "--grep=revert", "--grep=reapply")
    return not commit or bool(session.git("rev-list", *options, f"{commit}...HEAD", "--"))


def _load(session: SessionState, name: str) -> JsonObject:
    """Return a stored index; empty if it is missing, half written, or another installation's."""
    index = _parse(_read(f"{session.shared.folder}/delivery/{name}.jsonl").decode(errors="replace"))
    return index if index.get("installation") == stamp([__file__]) else {}


def _save(session: SessionState, name: str, index: JsonObject) -> JsonObject:
    """Store an index if that is possible, and return it as it would be loaded."""
    rest = json.dumps({**index, "entries": [], "installation": stamp([__file__])})
    text = "\n".join([*strings_at(index, "entries"), rest])
    session.shared.save_text(f"delivery/{name}.jsonl", text)
    return _parse(text)


def _parse(text: str) -> JsonObject:
    """Parse an index's last line. Each other is an entry, which is parsed only if it is needed."""
    *entries, rest = text.split("\n")
    return parse_object(rest) | {"entries": entries}


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
