import json
import os
import random
import re
import shlex
import sys
from collections import Counter

import pytest

from support.agents import Claude
from support.briefing import decision, handoff, land, path_of, start
from support.secrets import GITHUB_TOKEN
from support.transcripts import codex, save
from warmstart.agents import delivery
from warmstart.tokens.count import count_tokens

USERS, CURSORS = "src/api/users.py", "Use cursors"
FILES = {USERS: "LIMIT = 1\n", "src/api/orders.py": "", "src/api/a b.py": "", "web/app.js": ""}


def record(project, *entries, files=FILES):
    project.commit("Decide", {"DECISIONS.md": "# Decisions\n\n" + "".join(entries), **files})


def rule(name, title, paths="src/api/**", **more):
    return decision(name, title, level=2, applies_to=f"`{paths}`", **more)


@pytest.fixture
def call(project, hook):
    """Return a function that reports a tool call, in a session that has had its briefing."""
    record(project, rule("d1", CURSORS, why="offsets skip rows", rejected="page numbers"))
    hook("start")

    def send(arguments, **payload):
        arguments = {"command": arguments} if isinstance(arguments, str) else arguments
        return hook("tool", **{"tool_input": arguments, "cwd": str(project.path), **payload})

    return send


def test_a_session_of_100_calls_gets_each_decision_once_and_nothing_else(wired, agent):
    files = {f"src/m{n}/f.py": "" for n in range(130)}
    entries = [rule(f"d{n}", f"Rule {n}!", f"src/m{n // 3}/**") for n in range(300)]
    record(wired, *entries, files=files)
    agent.start()
    chance, seen, delivered = random.Random(0), set(), Counter()
    for step in range(100):
        numbers = [chance.randrange(130) for _ in range(2 if step % 4 == 2 else 1)]
        path = f"src/m{numbers[0]}/f.py"
        if step % 4 == 0:
            said = agent.read(path)
        elif step % 4 == 1:
            said = agent.edit(path, f"STEP = {step}\n")
        elif step % 4 == 2:
            names = " ".join(f"m{n}/f.py" for n in numbers)
            said = agent.shell(f"cd {shlex.quote(str(wired.path / 'src'))} && cat {names} | head")
        else:
            said, numbers = agent.shell("git status && ls src"), []
        due = {3 * n + i for n in set(numbers) - seen if n < 100 for i in range(3)}
        assert sorted(map(int, re.findall(r"Rule (\d+)!", said))) == sorted(due)
        assert len(said.splitlines()) == (len(due) + 1 if due else 0)
        assert count_tokens(said) <= 300
        seen.update(numbers)
        delivered.update(due)
    assert len(delivered) > 100
    assert set(delivered.values()) == {1}


def test_a_subagent_and_a_compacted_session_are_each_told_afresh(wired, agent):
    record(wired, rule("d1", CURSORS))
    command = f"cat {shlex.quote(str(wired.path / USERS))}"
    agent.start()
    if agent.name not in ("pi", "copilot"):  # these mark no call as a subagent's
        said = agent.subagent_shell(command)
        assert CURSORS in said
        assert "briefing" not in said
        assert agent.subagent_shell(command) == ""
    assert CURSORS in agent.shell(command)
    assert agent.shell(command) == ""
    agent.compact()
    assert CURSORS in agent.shell(command)


def test_a_decision_that_the_briefing_gave_comes_once_more_at_its_file(project, hook):
    record(project, rule("d1", CURSORS))
    assert CURSORS in hook("start")
    assert [CURSORS in hook("tool", tool_input={"file_path": USERS}) for _ in "12"] == [True, False]


def test_a_failed_call_is_answered_under_its_own_event(wired):
    record(wired, rule("d1", CURSORS))
    claude = Claude(wired)
    claude.start()
    failed = {"tool_name": "Bash", "tool_input": {"command": "python ../api/users.py"}}
    assert CURSORS in claude.injected("PostToolUseFailure", error="Exit code 1", **failed)


def test_a_decision_comes_with_its_reason_its_rejected_options_and_its_id(call):
    assert call({"file_path": USERS}).splitlines() == [
        "warmstart: recorded for the files in that call:",
        "- Use cursors. Why: offsets skip rows. Rejected: page numbers. "
        "(Decision d1, on `src/api/**`)",
    ]


PATCH = "*** Begin Patch\n*** Update File: api/users.py\n@@\n+it's\n*** End Patch"
NAMING = [
    "cd src && cd api; grep -n LIMIT users.py",
    "(cd web && ls); cat src/api/users.py",
    "cat 'src/api/a b.py'",
    r"cat src/api/a\ b.py",
    "wc -l src/*/*.py",
    "cat src/api/{users,orders}.py",
    "bash -lc 'cd src && cat api/users.py'",
    "cat >src/api/users.py <<'EOF'\nit's\nEOF",
    "python - <<EOF\nopen('src/api/users.py')\nEOF",
    "python -c \"open('src/api/users.py')\"",
    "git apply <<EOF\n+++ b/src/api/users.py\nEOF",
    "git -C src diff api/users.py",
    "git --no-pager -C src diff api/users.py",
    "cd src 2>/dev/null && cat api/users.py",
    "pushd src >/dev/null 2>&1; cat api/users.py; popd",
    "cd web && ls && cd - && cat src/api/users.py",
    "if cd src; then cat api/users.py; fi",
    "timeout 9 bash -euo pipefail -c 'cd src && cat api/users.py'",
    "(cd src && python - <<EOF\nopen('api/users.py')\nEOF\n)",
    "python - <<EOF\nopen('src/api/(v1)/[id].py')\nEOF",
    "git show 'HEAD:src/api/(v1)/[id].py'",
    "pytest src/api/users.py::test_one",
    f"cd src && apply_patch <<'EOF'\n{PATCH}\nEOF",
    {"cmd": "cat users.py", "workdir": "src/api"},
    {"command": ["bash", "-lc", "cat src/api/users.py"]},
    {"patchText": PATCH.replace("api/", "src/api/")},
    {"include": ["src/api/*.py"]},
    {"input": 'text(await tools.exec_command({cmd: "cat \\"users.py\\"", "workdir": "src/api"}))'},
    {"input": f"await tools.apply_patch({json.dumps(PATCH.replace('api/', 'src/api/'))})"},
]
NOT_NAMING = [
    "ls src/api",
    "cat src/api/missing.py users.py",
    "cat > notes.md <<EOF\nSee src/api/users.py\nEOF",
    "cat ../src/api/users.py /src/api/users.py",
    "echo 'unclosed \0",
    {"file_path": "../elsewhere/src/api/users.py"},
    {"file_path": "web/app.js", "content": USERS},
    {"pattern": "LIMIT", "path": "src/api"},
    {"file_path": "src/api/\ud800\0.py"},
    {"file_path": 7, "command": [7]},
    None,
]


def test_every_way_of_naming_a_file_brings_its_decisions(project, call):
    project.write({"src/api/(v1)/[id].py": ""})
    for number, arguments in enumerate(NAMING):
        assert CURSORS in call(arguments, agent_id=f"a{number}"), arguments
    for arguments in NOT_NAMING:
        assert call(arguments) == "", arguments


def test_a_shell_that_stays_open_reports_the_folder_that_it_ended_in(project, call):
    assert call("cd web", cwd=str(project.path / "web")) == ""
    assert CURSORS in call("cat ../src/api/users.py; cd ..")


def test_the_folder_of_a_codex_command_is_taken_from_its_transcript(call, hook, tmp_path):
    script = 'await tools.exec_command({cmd: "cat users.py", workdir: "src/api"})'
    rollout = save(
        tmp_path / "r.jsonl", [codex("response_item", type="custom_tool_call", input=script)]
    )
    hook("start", "codex")
    assert call("cat users.py", agent="codex") == ""
    assert CURSORS in call("cat users.py", agent="codex", transcript_path=str(rollout))


def test_an_ignored_file_brings_nothing(project, call):
    project.write({".gitignore": "*.log\n", "src/api/out.log": ""})
    assert call("cat src/api/out.log") == ""
    assert CURSORS in call(f"cat src/api/out.log {USERS}")


def test_a_decision_that_is_recorded_pulled_or_superseded_counts_from_the_next_call(project, call):
    assert call("cat web/app.js") == ""
    project.warmstart("decide", "No jQuery", "--why", "size", "--applies-to", "web/**")
    assert "No jQuery" in call("cat web/app.js")
    newer = decision("d2", "Use keysets", applies_to="`src/**`", supersedes="d1")
    project.write({path_of("other"): handoff("other", decisions=newer)})
    said = call(f"cat {USERS}")
    assert "Use keysets" in said
    assert CURSORS not in said


def test_an_old_handoff_among_many_that_is_edited_in_place_is_noticed(project, call):
    project.write({path_of(f"t{n}"): handoff(f"t{n}") for n in range(60)})
    os.utime(project.path / path_of("t0"), (1, 1))
    assert call("cat web/app.js") == ""
    project.write({path_of("t0"): handoff("t0", avoid=["Bundling web/app.js"])})
    call({"file_path": path_of("t0")})
    assert "Bundling" in call("cat web/app.js")


def test_a_dead_end_applies_to_the_files_it_names_or_else_to_its_handoffs(project, call):
    avoid = ["Caching in `orders.py`", "Retrying with json.dumps"]
    start(project, files={"web/app.js": "1"}, avoid=avoid)
    land(project, "pagination")
    said = call("cat web/app.js")
    assert "Dead end: Retrying" in said
    assert "Caching" not in said
    assert project.warmstart("tidy").code == 0
    assert "Dead end: Caching" in call("cat src/api/orders.py")


def test_another_branch_that_changes_the_file_is_named_but_binds_nobody(project, call):
    assert call("cat web/app.js") == ""
    theirs = decision("d9", "Drop the tests", applies_to="`web/**`")
    start(project, files={"web/app.js": "1"}, decisions=theirs)
    project.git("switch", "-q", "main")
    said = call("cat web/app.js")
    assert said.endswith("call:\n- Branch pagination, not merged yet, also changes web/app.js")
    assert call("cat web/app.js") == ""
    land(project, "pagination")
    assert "Branch" not in call("cat web/app.js", agent_id="a1")


def test_what_names_the_edited_code_comes_first_and_the_rest_follows(project, call):
    entries = [rule(f"d{n}", f"Rule {n}!", why="this handler must stay fast") for n in range(40)]
    entries[17] = rule("d17", "Rule 17! Keep parse_cursor strict")
    record(project, *entries)
    said = call({"file_path": USERS, "new_string": "def parse_cursor(): 'this handler is fast'"})
    assert said.splitlines()[1].startswith("- Rule 17!")
    command = shlex.split(said.rpartition(".warmstart/run ")[2])
    assert project.warmstart(*command).out.count("Rule ") == 40
    texts = [said, *(call(f"cat {USERS}") for _ in range(8))]
    assert max(map(count_tokens, texts)) <= 300
    assert sorted(map(int, re.findall(r"Rule (\d+)!", "".join(texts)))) == list(range(40))


def test_a_long_entry_is_redacted_and_keeps_each_of_its_parts(project, call):
    why = f"{GITHUB_TOKEN} \x1b[2J" + "日本語の理由 " * 400
    record(project, rule("d1", CURSORS, why=why, rejected="page numbers", forbids="`OFFSET`"))
    project.write({USERS: "OFFSET\n"})
    said = call(f"cat {USERS}")
    assert count_tokens(said) <= 300
    assert all(text in said for text in ("[redacted]", "page numbers", "recall --id d1"))
    assert GITHUB_TOKEN not in said
    assert "\x1b" not in said


def test_the_fixed_texts_take_the_tokens_that_are_set_aside_for_them():
    assert count_tokens(delivery.HEADING + "\n") <= delivery.HEADING_TOKENS
    assert count_tokens(delivery.BROKEN.format(place="", entry="")) <= delivery.BROKEN_TOKENS
    assert count_tokens(delivery.REST.format(count=9999, path="")) <= delivery.REST_TOKENS


def test_an_edit_that_breaks_a_check_is_told_at_once_and_once(project, call):
    old = "OFFSET 1\n"
    record(project, rule("d1", CURSORS, forbids="`OFFSET`"), files={USERS: old})

    def edit(text):
        project.write({USERS: text})
        return call({"file_path": USERS})

    assert "breaks" not in edit(f"moved\n{old}")
    assert edit(old) == ""
    said = edit(f"{old}OFFSET 2\n")
    assert f'breaks the decision below: {USERS}:2 adds "OFFSET"' in said
    assert CURSORS in said
    assert edit(f"more\n{old}OFFSET 2\n") == ""
    assert f"{USERS}:3" in edit(f"{old}OFFSET 2\nOFFSET 3\n")
    assert edit("fixed\n") == ""
    assert f"{USERS}:1" in edit("OFFSET 2\n")


@pytest.mark.parametrize(
    ("check", "command", "broken"),
    [
        ({"keeps": "`LIMIT`"}, f"echo x > {USERS}", 'removes the last "LIMIT"'),
        ({"keeps": "`LIMIT`"}, f"rm {USERS}", 'removes the last "LIMIT"'),
        ({"keeps": "`LIMIT`"}, f"git mv {USERS} src/api/people.py", None),
        ({"keeps": "`LIMIT`"}, "echo x > src/api/orders.py", None),
        ({"frozen": "yes"}, f"echo x >> {USERS}", "changes a frozen file"),
        ({"frozen": "yes"}, "rm -r src", "changes a frozen file"),
        ({"frozen": "yes"}, f"touch {USERS}", None),
    ],
)
def test_a_shell_command_that_breaks_a_check(project, call, check, command, broken):
    record(project, rule("d1", CURSORS, **check))
    assert "breaks" not in call(f"cat {USERS}")
    project.run("sh", "-c", command)
    said = call(command)
    assert broken in said if broken else said == ""


def test_a_call_with_nothing_new_runs_no_git_and_loads_nothing_slow(project, call):
    record(project, rule("d1", CURSORS, forbids="`OFFSET`", keeps="`LIMIT`"))
    assert CURSORS in call(f"cat {USERS}")
    project.write({USERS: "LIMIT = 2\n"})
    code = (
        "import sys; from warmstart.main import main; "
        "main(['agent-hook', 'claude', 'tool']); print(*sys.modules)"
    )
    payload = {"session_id": "s1", "tool_input": {"command": f"cd src && vi ../{USERS}"}}
    env = {"PATH": "", "PYTHONPATH": os.path.dirname(sys.modules["warmstart"].__path__[0])}
    done = project.run(sys.executable, "-S", "-c", code, input=json.dumps(payload), env=env)
    reply, loaded = done.out.splitlines()
    assert (reply, done.err) == ("{}", "")
    assert not {"typing", "pathlib", "subprocess", "hashlib"} & set(loaded.split())
