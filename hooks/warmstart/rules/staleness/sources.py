"""The needs of the commands in a shell script, and in the code of a Markdown file."""

import posixpath
import re
from collections.abc import Iterator

from warmstart.logbook import inline
from warmstart.rules.staleness.needs import Need, needs
from warmstart.rules.staleness.shell import commands
from warmstart.text.lines import lines_of

_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "shell-session", "text")
_PROBES = ("test", "[", "[[", "grep", "jq")
_HEDGE = (
    r"(?i)\b(?:no|not|never|avoid|instead|if|once|when|until|will|would|planned|todo|add|create"
    r"|removed|renamed|replaced|replaces|was|formerly|example|like|such as)\b|n['’]t\b"
)


def in_script(text: str, path: str) -> list[Need]:
    """What a script needs, less what it looks for before using it."""
    found = list(commands("\n".join(lines_of(text)), posixpath.dirname(path)))
    probed = {word for each in found if each.words[0] in _PROBES for word in each.words[1:]}
    names = {name for word in probed for name in re.findall(r"[\w:.-]+", word)}
    names |= {name.rpartition(".")[2] for name in names}  # as in `jq .scripts.lint`
    needed = (need for command in found for need in needs(command))
    return [need for need in needed if posixpath.basename(need.name) not in names]


def in_markdown(text: str) -> Iterator[Need]:
    """What the code spans and the shell code blocks need. Prose and comments need nothing."""
    from warmstart.logbook.blocks import walk
    from warmstart.logbook.document import parse

    document = parse(text)
    for block in walk(document.blocks):
        lines = document.lines[block.line - 1 : block.end]
        if block.kind == "fence" and block.text.partition(" ")[0].lower() in _SHELLS:
            yield from _in_code("\n".join(lines[1:]), block.line + 1)
        elif block.kind == "code":
            yield from _in_code("\n".join(lines), block.line)
        elif block.kind in ("paragraph", "heading", "row"):
            yield from _in_spans("\n".join(lines), block.line)


def _in_code(code: str, first: int) -> Iterator[Need]:
    for command in commands(code):
        yield from needs(command._replace(line=first + command.line - 1))


def _in_spans(text: str, line: int) -> Iterator[Need]:
    position = 0
    for start, end in inline.spans(text):
        line, position = line + text.count("\n", position, start), start
        for need in _in_code(text[start:end].strip("`").replace("\n", " "), line):
            before = re.split(r"[.;] |\|", text[max(start - 60, 0) : start].replace("e.g.", "like"))
            after = re.split(r"[.;:|]| [-–—] ", text[end : end + 25])
            hedged = re.search(_HEDGE, f"{before[-1]} {after[0]}")
            yield need._replace(doubtful=need.doubtful or bool(hedged))
