"""Follow a session into the repository's other work trees, each of which has its own logbook."""

import json

from warmstart.sessions.session_state import SessionState

_VISITED = "work-trees"  # the record of the others whose files the session has named


def visit(session: SessionState, other: SessionState) -> SessionState:
    """Return the session's state in the work tree of `other`, and remember that it was there."""
    if other.top == session.top:
        return session
    if other.top not in (known := session.common.load(_VISITED)):
        session.common.save(_VISITED, {**known, other.top: True})
    return SessionState(session.agent, session.id, other.top, other.git_dir)


def visited(session: SessionState) -> list[SessionState]:
    """Return the session's state in its own work tree, and in the others that it has visited."""
    others = filter(None, map(session.in_work_tree_of, session.common.load(_VISITED)))
    return list({tree.top: tree for tree in (session, *others)}.values())


def paragraph(session: SessionState, tree: SessionState, text: str) -> str:
    """Return `text` and a blank line, under the name of its work tree if that is another."""
    name = json.dumps(tree.top, ensure_ascii=not tree.top.isprintable())
    place = "" if tree.top == session.top else f"In the work tree {name}:\n"
    return text and f"{place}{text}\n\n"
