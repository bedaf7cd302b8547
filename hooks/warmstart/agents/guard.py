"""Stop a file tool before it edits a file that a decision protects, until the user agrees."""

from warmstart.agents.broken_checks import guarded
from warmstart.agents.profiles import Profile
from warmstart.agents.tool_call import ToolCall
from warmstart.sessions.session_state import SessionState, checksum
from warmstart.transcripts.json_values import JsonObject, string_at

REFUSAL = (
    "{reason}\nThe edit was not made. It needs the user's agreement. If they have given it, "
    "repeat the call: this is refused only once."
)

_ASKED, _AGREED, _REFUSED = "asked-", "agreed-", "refused-"  # each is followed by a file's key


def before_edit(profile: Profile, call: ToolCall, payload: JsonObject) -> tuple[str, str]:
    """Return the kind of reply, "ask" if the agent can and else "refuse", and its reason or ""."""
    kind = "ask" if "ask" in profile.replies and payload.get("can_ask") is not False else "refuse"
    if call.effect != "edit" or kind not in profile.replies:
        return kind, ""
    request = string_at(payload, "request_id")
    reasons = (
        _question(tree, part) if kind == "ask" else _refusal(tree, part, request)
        for tree, part in call.by_work_tree()
    )
    return kind, "\n\n".join(filter(None, reasons))


def note_agreement(session: SessionState, call: ToolCall) -> None:
    """Take an edit that was made after a question for the user's agreement to more of that file."""
    for key in map(checksum, call.files):
        if session.has(_ASKED + key):
            session.claim(_AGREED + key)


def _question(session: SessionState, call: ToolCall) -> str:
    """Return what to ask the user, unless they have already agreed to edits of these files."""
    files = [path for path in call.files if not session.has(_AGREED + checksum(path))]
    reason, protected = guarded(session, files)
    for path in protected:
        session.claim(_ASKED + checksum(path))
    return reason


def _refusal(session: SessionState, call: ToolCall, request: str) -> str:
    """Return why the call is refused, once for each file.

    Calls from the same `request` to the model are refused together: it has not seen the reason yet.
    """

    def is_due(path: str) -> bool:
        earlier = session.load(_REFUSED + checksum(path))
        return not earlier or (bool(request) and string_at(earlier, "request") == request)

    reason, protected = guarded(session, list(filter(is_due, call.files)))
    names = [_REFUSED + checksum(path) for path in protected]
    for name in names:
        session.save(name, {"request": request})
    is_recorded = any(map(session.has, names))  # or it would be refused every time
    return REFUSAL.format(reason=reason) if is_recorded else ""
