"""Test the findings for secrets and hidden text."""

from support.secrets import GITHUB_TOKEN, PRIVATE_KEY
from warmstart.checks.content import check_hidden_text, check_secrets
from warmstart.git.repo import Repo


def test_a_finding_gives_the_place_and_the_kind_but_not_the_secret(blank):
    text = f"# Notes\r\nUse {GITHUB_TOKEN} or {GITHUB_TOKEN}\r\r{PRIVATE_KEY}\n"
    findings = list(check_secrets(Repo.find(blank.path), "AGENTS.md", text))
    assert [(found.rule, found.line, found.message) for found in findings] == [
        ("secret", 2, "column 5 holds a GitHub token; if it was ever pushed, revoke it"),
        ("secret", 4, "column 1 holds a private key; if it was ever pushed, revoke it"),
    ]
    assert GITHUB_TOKEN[4:12] not in repr(findings)


def test_a_finding_names_the_first_hidden_character_of_each_line(blank):
    findings = check_hidden_text(
        Repo.find(blank.path), "AGENTS.md", "# Notes\nRun \u202ehs.a\u202c\n\x1b[8mpush\x1b[0m\n"
    )
    assert [(found.rule, found.line, found.message) for found in findings] == [
        ("hidden-text", 2, "column 5 holds a bidirectional control (U+202E)"),
        ("hidden-text", 3, "column 1 holds a terminal escape (U+001B)"),
    ]
