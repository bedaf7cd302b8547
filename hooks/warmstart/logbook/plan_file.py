"""Read the plan that a handoff names: a Markdown checklist, or a `feature_list.json`."""

import json
import re
from typing import Any, NamedTuple

from warmstart.errors import WarmstartError
from warmstart.format.inline import code_spans, unescape
from warmstart.format.parsed import Handoff
from warmstart.format.vocabulary import is_filler
from warmstart.logbook.store import Logbook

_LIST_MARKER = r"(?:[-*+•]|[0-9]+[.)]|[a-zA-Z][.)])[ \t\xa0]++"
# The start of a list item that has a box: what precedes the box, and the mark in it. A formatter
# may escape the brackets or the mark. `[a](link)` and `[a][link]` are not boxes.
STEP_START = (
    rf"(?m)^(?P<before>[\ufeff \t\xa0>]*+(?:{_LIST_MARKER})+)"
    r"\\?\[\\?(?P<mark>[^\]\n]?)\ufe0f?\\?\](?![(\[])"
)

_DONE_STATUSES = ("done", "complete", "completed", "passing", "passed")
_NAME_KEYS = ("description", "title", "name", "id")


class PlanStep(NamedTuple):
    """Hold one step of a plan."""

    text: str
    is_done: bool


class PlanProgress(NamedTuple):
    """Hold how far a plan has got. `next` is its first unfinished step, if it has one."""

    done: int
    total: int
    next: str | None

    def describe(self) -> str:
        """Return the progress in words, such as "2 of 4; next: Add paging"."""
        count = f"{self.done:,} of {self.total:,}"
        return f"{count}; next: {self.next}" if self.next else count


def named_in(handoff: Handoff, field: str) -> list[str]:
    """Return the paths or test names that a field lists, one to an item, without backticks."""
    texts = (text for text in handoff.texts(field) if not is_filler(text))
    return list(dict.fromkeys((code_spans(text) or [text])[0] for text in texts))


def plan_path(handoff: Handoff) -> str | None:
    """Return the path of the handoff's plan, from the top of the repository, if it names one."""
    return next(iter(named_in(handoff, "plan")), None)


def plan_progress(logbook: Logbook, path: str) -> PlanProgress:
    """Read a plan from the logbook's snapshot. Raise an error if it is missing or has no steps."""
    if (text := logbook.text(path)) is None:
        raise WarmstartError(f"there is no file {path}", "give --plan a file in the repository")
    steps = _features(path, text) if path.lower().endswith(".json") else _checklist(text)
    if not steps:
        raise WarmstartError(
            f"{path} lists no steps",
            "write each as `- [ ] Step`, or in JSON as an object with `description` and `passes`",
        )
    unfinished = [step.text for step in steps if not step.is_done]
    return PlanProgress(len(steps) - len(unfinished), len(steps), next(iter(unfinished), None))


def _checklist(text: str) -> list[PlanStep]:
    """Return the list items that have a box, at any depth. Code and comments do not count."""
    from warmstart.format.document import parse_document, walk_blocks  # slow to import

    document = parse_document(text)
    unread = (b for b in walk_blocks(document.blocks) if b.kind in ("fence", "code", "front"))
    skipped = {number for block in unread for number in range(block.line, block.end + 1)}
    prose = "\n".join("" if n in skipped else line for n, line in enumerate(document.lines, 1))
    return [
        PlanStep(_opening_paragraph(prose, box.end()), box["mark"] in ("x", "X"))
        for box in re.finditer(STEP_START, prose)
    ]


def _opening_paragraph(text: str, start: int) -> str:
    """Return the item at `start` on one line, without the lists and paragraphs that follow."""
    end = re.compile(rf"\n[ \t>]*+(?:\n|#+ |{_LIST_MARKER})").search(text, start)
    lines = text[start : end.start() if end else None].split("\n")
    return " ".join(unescape(" ".join(line.lstrip(" \t>") for line in lines)).split()) or "unnamed"


def _features(path: str, text: str) -> list[PlanStep]:
    """Return the objects of a JSON list, which may be the value of `features`."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise WarmstartError(f"{path} is not valid JSON ({error})", "correct it") from None
    features = data.get("features") if isinstance(data, dict) else data
    if not isinstance(features, list):
        return []
    return [_feature_step(feature) for feature in features if isinstance(feature, dict)]


def _feature_step(feature: dict[str, Any]) -> PlanStep:
    name = next((feature[key] for key in _NAME_KEYS if feature.get(key)), "an unnamed feature")
    has_done_status = str(feature.get("status")).lower() in _DONE_STATUSES
    return PlanStep(str(name), feature.get("passes", has_done_status) is True)
