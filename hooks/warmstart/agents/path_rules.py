"""Find the team's own rules for the files in a call, and tell which the agent loads by itself.

The after-tool hook runs this, so it imports little: not even `typing`.
"""

import os
import zlib

from warmstart.agents.index import rules_at
from warmstart.agents.index_format import Rule
from warmstart.agents.profiles import AGENTS
from warmstart.agents.tool_call import ToolCall
from warmstart.errors import WarmstartError
from warmstart.sessions.session_state import SessionState
from warmstart.text.globs import path_matches
from warmstart.transcripts.json_values import string_at, strings_at
from warmstart.transcripts.tool_input import EDIT_TOOLS, READ_TOOLS

# A rule's kind is the name of its file, or of the folder that holds it.
_NESTED_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_RULE_FOLDERS = {
    ".claude/rules": ".md",
    ".cursor/rules": ".mdc",
    ".github/instructions": ".instructions.md",
    ".qwen/rules": ".md",
}
# Tools with which an agent has seen a file. One that writes a whole file may have created it.
_OPENING_TOOLS = {*READ_TOOLS, "view", *EDIT_TOOLS} - {"write", "writefile", "createfile"}
_START = "start"  # the record of where the agent started, and of the rules that were there


def prepare_rules(session: SessionState) -> None:
    """Record where the agent starts, and which rules it has loaded there."""
    earlier = session.common.load(_START)  # before a compaction
    top, folder = (string_at(earlier, key) for key in ("top", "folder"))
    folder = folder or os.path.relpath(os.getcwd(), session.top).replace(os.sep, "/")
    rules = _rules_above(session, [] if folder.partition("/")[0] in (".", "..") else [f"{folder}/"])
    loaded = [rule for rule in rules if _is_loaded_at_start(session, rule)]
    imported = {path for rule in loaded for path in rule.imports}
    keys = [rule.key for rule in rules if rule in loaded or rule.path in imported]
    session.common.save(_START, {"top": top or session.top, "folder": folder, "keys": keys})


def rules_for(session: SessionState, files: list[str]) -> list[tuple[Rule, list[str]]]:
    """Return the rules that apply to any of `files`, each with those files, the nearest first."""
    rules = _rules_above(session, files)
    matched = ((rule, [path for path in files if _applies(rule, path)]) for rule in rules)
    return [(rule, paths) for rule, paths in matched if paths or rule.path in files]


def known_to_agent(
    session: SessionState, call: ToolCall, rules: list[tuple[Rule, list[str]]], flag: str
) -> set[str]:
    """Return the keys of the rules that the agent has loaded itself, or has opened in this call.

    It loads a file once, so it misses a later edit, and it loads none from outside the work tree
    in which it started. `flag` starts the name of the flag that records a load.
    """
    start = session.common.load(_START) if rules else {}
    home = os.path.join(string_at(start, "top") or session.top, "")
    opens = call.tool in _OPENING_TOOLS
    known = set(call.files if opens or call.effect == "edit" else ())
    for rule, paths in rules:
        files = (os.path.join(session.top, path) for path in paths if opens and not call.is_mcp)
        if not rule.folder and not rule.patterns:  # for every file, so it is not loaded later
            is_loaded = not start and _is_loaded_at_start(session, rule)  # as by a subagent
        else:
            is_loaded = AGENTS[session.agent].loads_rules.get(rule.kind) == "read" and any(
                file.startswith(home) and os.path.isfile(file) for file in files
            )
        if is_loaded and session.common.claim(f"{flag}{zlib.crc32(os.fsencode(rule.path)):08x}"):
            known.update((rule.path, *rule.imports))
    return {*strings_at(start, "keys"), *(rule.key for rule, _ in rules if rule.path in known)}


def _is_loaded_at_start(session: SessionState, rule: Rule) -> bool:
    """Return whether the agent loads a rule if it starts in the rule's folder, or below."""
    return rule.kind in AGENTS[session.agent].loads_rules and not rule.patterns


def _rules_above(session: SessionState, paths: list[str]) -> list[Rule]:
    """Return the rules of the folders that hold `paths`, the deepest first."""
    folders = {path[: n + 1] for path in paths for n, c in enumerate(path) if c == "/"}
    ordered = sorted({"", *folders}, key=lambda folder: (-folder.count("/"), folder))
    return rules_at(session, _rule_files(session.top, ordered))


def _applies(rule: Rule, path: str) -> bool:
    """Return whether a rule is for a file. Patterns may start at the rule's folder or the top."""
    if path == rule.path or not path.startswith(rule.folder):
        return False
    names = {path, path.removeprefix(rule.folder)}
    try:
        return not rule.patterns or any(path_matches(rule.patterns, name) for name in names)
    except WarmstartError:  # one rule with too many braces must not silence the others
        return False


def _rule_files(top: str, folders: list[str]) -> list[tuple[str, str, str]]:
    """Return the path, kind and folder of each rule that these folders have, given as `src/`."""
    found = []
    for folder in folders:
        paths = [(folder + name, name) for name in _NESTED_FILES if folder]
        for kind, suffix in _RULE_FOLDERS.items():
            root = f"{top}/{folder}{kind}"
            for parent, _, names in os.walk(root) if os.path.isdir(root) else ():
                inside = os.path.relpath(parent, top).replace(os.sep, "/")
                paths += [(f"{inside}/{n}", kind) for n in sorted(names) if n.endswith(suffix)]
        found += [(p, kind, folder) for p, kind in paths if os.path.isfile(os.path.join(top, p))]
    return found
