"""Whether a line's own words allow for a path not being there."""

import re

_NEAR = 60
_RECORD = (
    r"(?i)[\W\d]{0,12}(?:20\d\d-\d\d-\d\d|\[x\]"
    r"|(?:added|created|fixed|implemented|updated|changed|refactored|removed|deleted) )"
)
_BEFORE = (
    r"(?i)\b(?:(?:creat|remov|delet|renam|mov|replac|retir|migrat)(?:e|es|ing)|drop|split|rm|mv"
    r"|(?:removed|deleted|renamed|moved|replaced|dropped|migrated|ported|extracted)(?: from)?"
    r"|was|formerly|previously|former|old|legacy|used to be(?: in)?|instead of|no(?: longer)?)\b"
    r"(?!.*\b(?:in|into|inside|to|from|with|at|on|under|of|for|see)\b)"
    r"|删除|移除|重命名"
)
_AFTER = (
    r"(?i)\W*+(?:\w++\W++){0,3}?(?:removed|deleted|renamed|moved|replaced|dropped|retired|gone"
    r"|no longer|exists?|(?:if|when) (?:present|any)|transient|temporary|optional)\b"
    r"|\W*+.{0,4}(?:删除|移除|削除|삭제|제거)"
)


def allows_absence(line: str, written: str) -> bool:
    """Whether `line` records past work, plans to add or remove the path, or doubts it is there."""
    before, _, after = line.partition(written)
    near = _prose(re.split(r"[.;:] |\|", before[-_NEAR:])[-1])
    return bool(
        re.match(_RECORD, line)
        or re.search(_BEFORE, near)
        or re.match(_AFTER, _prose(re.split(r"[.;] ", after[:_NEAR])[0]))
    )


def _prose(text: str) -> str:
    """Without other paths, in which a word such as `remove` is only a name."""
    return re.sub(r"(?a)[\w.-]*[/_][\w./-]*|[\w-]+\.\w+", " ", text)
