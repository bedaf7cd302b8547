"""Keep the user's words out of a draft: find where a summary lists them, and what repeats them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from warmstart.format.vocabulary import normalize_heading, normalize_name
from warmstart.text.sanitize import for_storage
from warmstart.transcripts.drafts.draft import Draft, lines_with_code_marked

# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so they are compared by character.
_UNSPACED = (
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
)
_LETTERS = rf"(?:(?!{_UNSPACED})[^\W_])+"
_WORD = re.compile(rf"{_UNSPACED}|{_LETTERS}(?:[_./'-]{_LETTERS})*")  # a path is one word
_WORD_WEIGHT, _CHARACTER_WEIGHT, _RUN_WEIGHT = 3, 2, 12  # a run is four words, or six characters
# Messages that say nothing of their own, and whose words any to-do item may hold.
_STOCK_REPLIES = frozenset({
    "yes", "no", "ok", "okay", "sure", "thanks", "continue", "proceed", "go", "go on", "do it",
    "next", "done", "retry", "again", "继续", "好的", "可以",
})  # fmt: skip

_MESSAGES_TITLE = re.compile(
    r"(?:(?:all|the|of|list|summary|recent|last|latest|previous|key|original|exact|direct) )*"
    r"(?:user|human|(?:what (?:the )?)?user (?:said|wrote|asked)"
    r"|(?:user|human)s? (?:\w+ )?(?:message|prompt|request|instruction|quote|word|remark|comment"
    r"|feedback|question|correction)s?(?: (?:and|so|in) \w+(?: \w+)?)?"
    r"|(?:message|prompt|request|instruction|quote|feedback)s? (?:from|by|of) (?:the )?users?"
    r"|(?:original|initial|exact) (?:request|prompt|message|word)s?|quotes?"
    r"|(?:chat|conversation) (?:log|history|transcript))"
    r"|\w{0,4}(?:用户|用戶|ユーザー|사용자)\w{0,4}(?:消息|訊息|请求|請求|原话|反馈|メッセージ|메시지)"
)
_QUOTES_USER = re.compile(
    r"(?i)\buser (?:\w+ )?(?:said|says|wrote)\b|用户[^。]{0,12}[“「]"
    r"|(?:\buser(?:'s)? (?:\w+ ){0,2}(?:ask|request|told|instruct|message|word|feedback|repl|stat)"
    r"|\bverbatim|\bquote)[^.\"“]{0,40}[\s:*][\"“]"
)
_TITLE = re.compile(
    r"(?P<indent>[ \t]*+)(?:(?P<heading>#{1,6}) |(?P<bullet>[-+*] ))?[* ]*+(?P<number>\d+\\?[.)] )?"
    r"(?P<name>[^:：]{1,100}+)(?:(?P<colon>[:：])(?P<rest>.*))?"
)
_SPACED = r"[0-9A-Za-z\u00c0-\u052f]+"  # Latin, Greek and Cyrillic, so that other scripts end it
_TOKEN = re.compile(rf"{_SPACED}(?:[!@#$%^&*+]+{_SPACED})*")
_TAG = re.compile(r"<(\w+[_-][\w-]+)>")


class UserWords:
    """Tell whether a text repeats one of the user's messages.

    `is_public` says whether the repository holds a word, so that repeating it leaks nothing.
    """

    def __init__(
        self, messages: Iterable[str], is_public: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._is_public = cache(is_public)
        messages = dict.fromkeys(messages)
        said = [_words(message) for message in messages]
        self._names = {name for message in messages for name in _names(message)}
        self._tokens = {token for message in messages for token in _TOKEN.findall(message)}
        self._runs = {run for words in said for run in _runs(words)}
        self._messages = [_joined(words) for words in said if not _is_stock_reply(words)]

    def are_in(self, text: str) -> bool:
        """Return whether `text` quotes the user, holds a message or a run of one, or is in one."""
        words = _words(text)
        joined = _joined(words)
        return (
            bool(_QUOTES_USER.search(text))
            or not self._runs.isdisjoint(_runs(words))
            or any(said in joined or (len(words) > 1 and joined in said) for said in self._messages)
            or not all(map(self._is_public, self._shared_names(text)))
        )

    def _shared_names(self, text: str) -> set[str]:
        """Return the words in both a message and `text` that either of them writes as a name."""
        in_messages = self._names.intersection(_TOKEN.findall(text))
        return in_messages | self._tokens.intersection(_names(text))

    def removed_from(self, draft: Draft) -> Draft:
        """Return the draft without the items that repeat the user. Paths are facts, and stay."""
        repeating = 0

        def is_kept(*texts: str) -> bool:
            nonlocal repeating
            repeats = any(map(self.are_in, texts))
            repeating += repeats
            return not repeats

        return draft._replace(
            objective=draft.objective if is_kept(draft.objective) else "",
            done=tuple(filter(is_kept, draft.done)),
            pending=tuple(filter(is_kept, draft.pending)),
            next=tuple(filter(is_kept, draft.next)),
            avoid=tuple(filter(is_kept, draft.avoid)),
            decisions=tuple(d for d in draft.decisions if is_kept(d.title, d.why, *d.rejected)),
            verification=draft.verification if is_kept(draft.verification) else "",
        )._replace(repeating_items=repeating)


def _words(text: str) -> list[str]:
    return _WORD.findall(normalize("NFKC", for_storage(text)).casefold().replace("’", "'"))


def _names(message: str) -> Iterator[str]:
    """Yield the words that may be private even alone: names, addresses and possible passwords."""
    for match in _TOKEN.finditer(message):
        word, before = match[0], message[max(match.start() - 3, 0) : match.start()].rstrip(" ")
        starts_sentence = before[-1:] in ".!?\n-*)"
        is_code = len(word) > 5 and re.search("[0-9]", word) and re.search("[A-Za-z]", word)
        is_name = len(word) > 2 and word.istitle() and word.isalpha() and not starts_sentence
        if is_code or is_name or "@" in word:
            yield word


def _joined(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "


def _is_stock_reply(words: Sequence[str]) -> bool:
    text = " ".join(words)
    return len(text) < 2 or normalize_heading(text) in _STOCK_REPLIES


def _runs(words: Sequence[str]) -> Iterator[str]:
    """Yield, from each word on, the fewest words that are too many to be the same by chance."""
    weights = [_CHARACTER_WEIGHT if re.match(_UNSPACED, word) else _WORD_WEIGHT for word in words]
    end = weight = 0
    for start in range(len(words)):
        while weight < _RUN_WEIGHT and end < len(words):
            weight, end = weight + weights[end], end + 1
        if weight >= _RUN_WEIGHT:
            yield _joined(words[start:end])
        weight -= weights[start]


def names_user_messages(title: str) -> bool:
    """Return whether a heading, label, tag or JSON key announces the user's own words."""
    is_verbatim = "verbatim" in normalize_heading(title).split()
    return is_verbatim or bool(_MESSAGES_TITLE.fullmatch(normalize_name(title)))


class _Title(NamedTuple):
    """Hold a line that may open a section."""

    name: str
    indent: int
    level: int  # of a heading, or else 0
    is_bullet: bool
    is_numbered: bool
    is_marked: bool  # by `#`, a colon or bold type
    rest: str


def split_user_messages(text: str, is_known: Callable[[str], bool]) -> tuple[str, list[str]]:
    """Return a summary without its sections of the user's messages, and the lines of those.

    A message may look like a title, so a label ends such a section only if it `is_known`.
    """
    kept: list[str] = []
    said: list[str] = []
    for tag in filter(names_user_messages, dict.fromkeys(_TAG.findall(text))):
        tagged = re.compile(rf"(?s)<{tag}>(.*?)(?:</{tag}>|\Z)")
        said += "\n".join(tagged.findall(text)).splitlines()
        text = tagged.sub("", text)
    opened: _Title | None = None
    for line, is_code in lines_with_code_marked(text):
        title = None if is_code else _parse_title(line)
        if opened and title and _ends(opened, title, is_known):
            opened = None
        if opened:
            said.append(title.name + " " + title.rest if title else line)
        elif title and _opens_messages(title):
            opened = title
            said.append(title.rest)
        else:
            kept.append(line)
    return "\n".join(kept) + "\n", said


def _parse_title(line: str) -> _Title | None:
    """Split a line that is not blank into its markers, the text up to a colon, and the rest."""
    if not line.strip() or not (match := _TITLE.match(line)):
        return None
    return _Title(
        name=match["name"],
        indent=len(match["indent"]),
        level=len(match["heading"] or ""),
        is_bullet=bool(match["bullet"]),
        is_numbered=bool(match["number"]),
        is_marked=bool(match["heading"] or match["colon"]) or line.rstrip().endswith("**"),
        rest=(match["rest"] or "") + line[match.end() :],
    )


def _opens_messages(title: _Title) -> bool:
    """Return whether a line opens a list of messages. A bare sentence that says so does not."""
    if title.is_marked:
        return names_user_messages(title.name)
    return not title.is_bullet and bool(_MESSAGES_TITLE.fullmatch(normalize_name(title.name)))


def _ends(opened: _Title, title: _Title, is_known: Callable[[str], bool]) -> bool:
    """Return whether a line ends the section that `opened` began."""
    if title.indent > opened.indent:
        return False
    if opened.level:
        return 0 < title.level <= opened.level
    if opened.is_bullet:
        return True
    if title.is_bullet or (opened.is_numbered != title.is_numbered and not title.level):
        return False
    return is_known(title.name) or (bool(title.level) and not opened.is_numbered)
