import os

import pytest

from support.secrets import GITHUB_TOKEN
from warmstart.agents.rule_files import read_rule_file
from warmstart.tokens.count import count_tokens

USERS = "src/api/users.py"
RULES = {
    "src/api/AGENTS.md": "Rule of agents",
    "src/CLAUDE.md": "Rule of claude",
    "src/api/GEMINI.md": "Rule of gemini",
    ".claude/rules/deep/api.md": "---\npaths:\n  - src/api/**\n---\nRule of claude-rules",
    ".cursor/rules/api.mdc": "---\nglobs: *.py\nalwaysApply: false\n---\nRule of cursor-rules",
    ".github/instructions/api.instructions.md": "---\napplyTo: '**/*.py'\n---\nRule of copilot",
    ".qwen/rules/api.md": "---\npaths: src/**\n---\nRule of qwen-rules",
}
ALL = {text.rpartition(" ")[2] for text in RULES.values()}
LOADED_ON_READ = {
    "claude": {"claude", "claude-rules"},
    "gemini": {"agents", "gemini"},
    "cursor": {"agents", "cursor-rules"},
    "opencode": {"agents"},
    "kilo": {"agents"},
    "qwen": {"qwen-rules"},
    "copilot": {"copilot"},
}


def named(said):
    return {line.rpartition(" ")[2] for line in said.splitlines() if "> Rule of" in line}


@pytest.fixture
def call(project, hook):
    project.commit("Add code", {USERS: "", "web/app.js": ""})
    hook("start")

    def send(tool, argument, **payload):
        arguments = {"command" if tool == "Bash" else "file_path": argument}
        return hook("tool", tool_name=tool, tool_input=arguments, cwd=str(project.path), **payload)

    return send


def test_an_agent_gets_once_the_rules_that_it_does_not_load(wired, agent):
    files = {path.replace("src/CLAUDE", "src/api/CLAUDE"): text for path, text in RULES.items()}
    wired.commit("Add rules", {**files, USERS: "", "web/app.js": ""})
    agent.start()
    assert agent.read("web/app.js") == ""
    assert named(agent.read(USERS)) == ALL - LOADED_ON_READ.get(agent.name, set())
    assert agent.edit("src/api/new.py", "x = 1\n") == ""


@pytest.mark.parametrize(
    ("tool", "argument"),
    [("Bash", f"cat {USERS}"), ("Write", "src/api/b.py"), ("mcp__files__read_file", USERS)],
)
def test_a_call_that_the_agent_overlooks_brings_its_own_rules_too(project, call, tool, argument):
    project.write({**RULES, "src/api/b.py": ""})
    assert named(call(tool, argument)) == ALL
    assert call("Read", USERS) == ""


def test_the_rules_above_the_folder_in_which_an_agent_starts_are_loaded(project, hook):
    project.write({"src/AGENTS.md": "Rule of src", "src/api/AGENTS.md": "Rule of api", USERS: ""})
    src = str(project.path / "src")
    hook("start", "codex", cwd=src)
    said = hook("tool", "codex", tool_input={"command": "cat api/users.py"}, cwd=src)
    assert named(said) == {"api"}


def test_a_rule_that_is_added_or_edited_comes_at_the_next_call(project, call):
    assert call("Read", USERS) == ""
    project.write({"src/AGENTS.md": "Rule of one", "src/CLAUDE.md": "Rule of two"})
    assert named(call("Read", USERS)) == {"one"}
    project.write({"src/AGENTS.md": "Rule of three", "src/CLAUDE.md": "Rule of four"})
    assert named(call("Read", USERS)) == {"three", "four"}
    project.write({"src/AGENTS.md": "Rule of its own"})
    assert call("Write", "src/AGENTS.md") == call("Read", USERS) == ""


@pytest.mark.parametrize("how", ["import", "link", "copy"])
def test_one_text_under_two_names_is_one_rule(project, call, how):
    project.write({"src/AGENTS.md": "Rule of one\n"})
    if how == "link":
        os.symlink("AGENTS.md", project.path / "src/CLAUDE.md")
    else:
        project.write({"src/CLAUDE.md": "@AGENTS.md\n" if how == "import" else "Rule of one\r\n"})
    assert call("Read", USERS) == ""
    assert call("Bash", f"cat {USERS}", agent_id="a1").splitlines()[1:] == [
        "- The team's rules for these files, from src/AGENTS.md:",
        "  > Rule of one",
    ]


def test_a_rule_for_every_file_goes_only_to_other_agents(project, call, hook):
    project.write({
        "AGENTS.md": "Rule of top",
        ".claude/rules/all.md": "Rule of claude",
        ".cursor/rules/all.mdc": "---\nglobs: *.go\nalwaysApply: true\n---\nRule of cursor",
        ".cursor/rules/asked.mdc": "---\ndescription: Deploys\nglobs:\n---\nRule of asked",
        ".cursor/rules/notes.md": "Rule of notes",
        "web/.cursor/rules/js.mdc": "---\nglobs: /app.js, *.py\n---\nRule of web",
    })  # fmt: skip
    hook("start")
    assert named(call("Bash", f"cat {USERS}")) == {"cursor"}
    assert named(call("Bash", "cat web/app.js")) == {"web"}
    assert named(call("Read", USERS, agent_id="a1")) == {"cursor"}
    project.write({".claude/rules/later.md": "Rule of later"})
    assert named(call("Read", USERS)) == {"later"}


def test_a_rule_is_safe_to_print_and_a_long_one_is_named(project, call):
    project.write({
        "src/AGENTS.md": f"Use {GITHUB_TOKEN}\n\x1b[2Jcaf".encode() + b"\xe9\n",
        "src/api/AGENTS.md": "Keep every handler short.\n" * 400,
        ".env": "PLAIN=value",
    })  # fmt: skip
    os.symlink("../.env", project.path / "src/GEMINI.md")
    said = call("Read", USERS)
    assert "are in src/api/AGENTS.md (400 lines)" in said
    assert "> Use [redacted]" in said
    assert not any(text in said for text in (GITHUB_TOKEN, "\x1b", "PLAIN", "Keep every"))
    assert count_tokens(said) < 100


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "lines",
    [
        "globs: *.{ts,tsx},app/[id]/**",
        "description: a: b, c\nglobs: *.{ts,tsx}, app/[id]/**  # why\nalwaysApply: false",
        'applyTo: "*.{ts,tsx},app/[id]/**"',
        "globs: ['*.{ts,tsx}', \"app/[id]/**\"]",
        'paths: [\n  "*.{ts,tsx}",\n  "app/[id]/**",\n]\nother: x',
        "paths:\n  - '*.{ts,tsx}'\n\n  # routes\n  - app/[id]/**\ntags:\n  - x",
        'paths:\n- "*.{ts,tsx}"\n- "app/[id]/**"',
        "applyTo: >-\n  *.{ts,tsx},\n  app/[id]/**",
    ],
)
def test_front_matter_is_read_as_people_write_it(tmp_path, lines, encoding):
    text = f"---\n{lines}\n--- \n\nText\n\n---\nMore\n".replace("\n", "\r\n")
    (tmp_path / "a.mdc").write_bytes(text.encode(encoding))
    found = read_rule_file(str(tmp_path), "a.mdc", ".cursor/rules")
    assert found == (["*.{ts,tsx}", "app/[id]/**"], "Text\n\n---\nMore", [])
