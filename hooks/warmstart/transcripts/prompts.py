"""Separate what a person typed from what agents and editors add to a message in the user's role."""

import re

MAX_MESSAGE_LENGTH = 4000

# User-role text that is no request: tagged context, instruction files, notices, slash commands.
LEADING_TAGS = re.compile(r"(?:\s*+<([a-z]++[_:-][\w:-]++|system|skill)\b.*?</\1>)*+\s*", re.DOTALL)
# Further on in a message, any other tag may be markup that the user pasted.
CONTEXT_TAGS = re.compile(
    r"<(system[-_]reminder|ide_(?:opened_file|selection|diagnostics)|environment_details"
    r"|(?:bash|local-command)-std(?:out|err))>(?:(?!</?\1>).)*+</\1>",
    re.DOTALL,
)
NOTICE = re.compile(
    r"# AGENTS\.md instructions|Caveat: The messages|\[Request interrupted"
    r"|This is the (Gemini CLI|Qwen Code)|/[\w:-]+$|warmstart(: | briefing)|Stop hook feedback"
    r"|(System: )?Please continue\.$|Another language model started"
    r"|Warning: (The maximum number of unified exec|apply_patch was requested|Your account was)"
    r"|Here is (a summary of changes in )?the user's (current )?editor context"
    r"|I ran the following shell command:\n```sh\n"
)


def typed_text(texts: list[str]) -> str:
    """Return what a person typed among the texts of one message."""
    untagged = (CONTEXT_TAGS.sub("", without_leading_tags(text)).strip() for text in texts)
    typed = "\n".join(text for text in untagged if text and not NOTICE.match(text))
    if len(typed) > MAX_MESSAGE_LENGTH:
        return truncate(typed, MAX_MESSAGE_LENGTH - 2) + " …"
    return typed


def without_leading_tags(text: str) -> str:
    """Return `text` from the end of the tagged context that it starts with."""
    return LEADING_TAGS.sub("", text, count=1)


def truncate(text: str, limit: int) -> str:
    """Cut `text` where no secret can continue: half of one would not be recognised.

    That is at a space, or at a letter that is not ASCII, since some languages have no spaces.
    """
    if len(text) <= limit:
        return text
    ends = (end for end in range(limit, 0, -1) if _ends_word(text[end]))
    return text[: next(ends, 0)].rstrip()


def _ends_word(character: str) -> bool:
    return character.isspace() or (character.isalpha() and not character.isascii())
