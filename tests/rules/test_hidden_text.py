from warmstart.git.repo import Repo
from warmstart.rules.content import check_hidden_text


def test_a_finding_names_the_first_hidden_character_of_each_line(blank):
    findings = check_hidden_text(
        Repo.find(blank.path), "AGENTS.md", "# Notes\nRun \u202ehs.a\u202c\n\x1b[8mpush\x1b[0m\n"
    )
    assert [(found.rule, found.line, found.message) for found in findings] == [
        ("hidden-text", 2, "column 5 holds a bidirectional control (U+202E)"),
        ("hidden-text", 3, "column 1 holds a terminal escape (U+001B)"),
    ]
