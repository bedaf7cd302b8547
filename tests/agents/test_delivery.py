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
        seen.update(numbers)
        delivered.update(due)
    assert len(delivered) > 100
    assert set(delivered.values()) == {1}


def test_a_subagent_and_a_compacted_session_are_each_told_afresh(wired, agent):
    record(wired, rule("d1", CURSORS))
    command = f"cat {shlex.quote(str(wired.path / USERS))}"
    agent.start()
    if agent.name != "pi":  # it has no subagents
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


def test_a_stored_index_that_was_cut_short_is_built_again(project, call):
    for file in project.path.glob(".git/warmstart/delivery/*"):
        file.write_bytes(file.read_bytes()[:60])
    assert CURSORS in call(f"cat {USERS}")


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


WHY = "the handler must stay quick under load, and the last attempt to change it lost writes"


def choices(count, paths="src/api/**", first=0, **more):
    return [
        rule(
            f"2026-12-25-c{n:03}",
            f"Choice {n}! Keep the handler in one module",
            paths,
            why=WHY,
            **more,
        )
        for n in range(first, first + count)
    ]


def numbers_in(text, word="Choice"):
    return sorted(map(int, re.findall(rf"{word} (\d+)!", text)))


@pytest.mark.parametrize("more", [{}, {"rejected": "a service"}])
def test_all_fifty_decisions_on_a_file_come_at_once_and_the_binding_ones_first(project, call, more):
    binding = [
        rule("b1", "Never log tokens", USERS, why=WHY, forbids="`log(token`"),
        rule("b2", "Amounts are cents", USERS, why=WHY, ruling="yes"),
        rule("b3", "Routes need auth", USERS, why=WHY, requires="`@auth`"),
        rule("b4", "Sort by id", USERS, rejected="sorting by name"),
    ]
    record(
        project,
        *choices(23, **more),
        *binding,
        *choices(23, first=23, **more),
        *choices(454, "web/**", 46),
    )
    said = call({"file_path": USERS}, tool_name="Read")
    _, ruling, *checks = said.splitlines()[:4]
    assert ruling.startswith(f"- [the user's ruling] Amounts are cents. Why: {WHY}")
    assert "Requires in each new file: `@auth`" in checks[0]
    assert "Forbids: `log(token`" in checks[1]
    assert said.count("[the user's ruling]") == 1
    assert more or "Rejected: sorting by name" in said.splitlines()[4]
    assert numbers_in(said) == list(range(46))
    assert count_tokens(said) <= 1200
    command = shlex.split(said.rpartition(".warmstart/run ")[2])
    assert numbers_in(project.warmstart(*command).out) == list(range(46))
    assert [call(f"cat {path}") for path in (USERS, USERS, "src/api/orders.py")] == ["", "", ""]


def test_what_finds_no_room_is_counted_and_does_not_follow_on_later_calls(project, call):
    record(project, rule("b1", "Sort by id", rejected="sorting by name"), *choices(200))
    said = call(f"cat {USERS}")
    assert count_tokens(said) <= 1200
    assert "Rejected: sorting by name" in said
    assert said.endswith(f"left out: 200. In full: .warmstart/run recall {USERS}")
    assert call(f"cat {USERS}") == call(f"cat {USERS} web/app.js") == ""
    project.warmstart("decide", "No ORM", "--why", "size", "--applies-to", USERS)
    assert call(f"cat {USERS}").count("\n- ") == 1


def test_a_call_on_many_files_does_not_use_up_the_rulings_of_any(project, call):
    files = {f"src/m{n}/f.py": "" for n in range(60)}
    rulings = [
        rule(f"r{n}", f"Rule {n}!", f"src/m{n}/**", why=WHY, ruling="yes") for n in range(60)
    ]
    record(project, *rulings, files=files)
    wide = call("grep -l x src/*/f.py")
    assert count_tokens(wide) <= 1200
    assert numbers_in(wide, "Rule") != []
    assert call("grep -c y src/*/f.py") == ""
    said = wide + "".join(call(f"cat {path}") for path in files)
    assert sorted(map(int, re.findall(r"Rule (\d+)! ?\. Why", said))) == list(range(60))


def test_what_a_session_records_is_read_back_to_others_and_not_to_it(project, call):
    def run(*args):
        assert project.warmstart(*args).code == 0
        return call(shlex.join([".warmstart/run", *args]), tool_name="Bash")

    project.warmstart("decide", "No CDN", "--why", "privacy", "--applies-to", "web/**", "--ruling")
    said = run("decide", 'Don\'t use "jQuery"', "--why", "size", "--applies-to", "web/**")
    said += run("decide", 'Don\'t use "jQuery"', "--rejected", "Zepto")
    said += run("handoff", "--objective", "Trim", "--next", "Go", "--avoid", "Bundling web/app.js")
    entry = rule("d7", "Inline the styles", "web/**")
    project.write({"DECISIONS.md": f"{project.read('DECISIONS.md')}\n{entry}"})
    said += call({"file_path": "DECISIONS.md", "new_string": entry}, tool_name="Edit")
    said += call("cat web/app.js")
    titles = ("No CDN", "jQuery", "Bundling", "Inline the styles")
    assert [title for title in titles if title in said] == ["No CDN"]
    assert all(title in call("cat web/app.js", agent_id=title) for title in titles)
    run("decide", CURSORS, "--rejected", "seek")  # it has not seen the rest of this one
    assert "offsets skip rows" in call(f"cat {USERS}")


def test_a_long_entry_is_redacted_and_keeps_each_of_its_parts(project, call):
    why = f"{GITHUB_TOKEN} \x1b[2J" + "日本語の理由 " * 400
    record(project, rule("d1", CURSORS, why=why, rejected="page numbers", forbids="`OFFSET`"))
    said = call(f"cat {USERS}")
    assert count_tokens(said) <= 370
    assert all(text in said for text in ("[redacted]", "page numbers", "recall --id d1"))
    assert GITHUB_TOKEN not in said
    assert "\x1b" not in said


def test_the_fixed_texts_take_the_tokens_that_are_set_aside_for_them():
    assert count_tokens(delivery.HEADING + "\n") <= delivery.HEADING_TOKENS
    assert count_tokens(delivery.LEGEND + "\n") <= delivery.LEGEND_TOKENS
    assert count_tokens(delivery.REST.format(count=9999, path="")) <= delivery.REST_TOKENS


def test_an_edit_that_breaks_a_check_is_told_at_once_and_once(project, call):
    old = "OFFSET 1\n"
    record(project, rule("d1", CURSORS, forbids="`OFFSET`"), files={USERS: old})
    call("git commit")

    def edit(text):
        project.write({USERS: text})
        return call({"file_path": USERS})

    assert "breaks" not in edit(f"moved\n{old}")
    assert edit(old) == ""
    said = edit(f"{old}OFFSET 2\n")
    assert f'{USERS}:2: this change adds "OFFSET"' in said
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
        ({"frozen": "yes"}, f"echo x >> {USERS}", "touches a frozen file"),
        ({"frozen": "yes"}, "rm -r src", "touches a frozen file"),
        ({"frozen": "yes"}, f"touch {USERS}", None),
    ],
)
def test_a_shell_command_that_breaks_a_check(project, call, check, command, broken):
    record(project, rule("d1", CURSORS, **check))
    assert "breaks" not in call(f"cat {USERS}")
    project.run("sh", "-c", command)
    said = call(command)
    assert broken in said if broken else said == ""


@pytest.mark.parametrize("command", ["sed -i s/LIMIT/x/ $(git ls-files | grep users)", "./edit.sh"])
@pytest.mark.parametrize("then", ["", " && git commit -qam Edit"])
def test_a_check_is_seen_broken_however_the_command_names_the_file(project, call, command, then):
    project.write({"edit.sh": f"echo x > {USERS}\n"})
    (project.path / "edit.sh").chmod(0o755)
    record(project, rule("d1", CURSORS, keeps="`LIMIT`"))
    call("git status")
    project.run("sh", "-c", command + then)
    assert f'{USERS}:1: this change removes the last "LIMIT"' in call(command + then)


@pytest.mark.parametrize("on_branch", [True, False])
@pytest.mark.parametrize(
    ("then", "is_held"),
    [
        ("true", True),
        ("git commit -qam Page", True),
        (f"git checkout {USERS}", False),
        ("warmstart decide Offsets --why 'the user asked' --supersedes d1", False),
    ],
)
def test_a_check_that_is_still_broken_holds_one_turn(project, call, hook, on_branch, then, is_held):
    record(project, rule("d1", CURSORS, forbids="`OFFSET`", ruling="yes"))
    if on_branch:
        project.git("switch", "-c", "work")
    project.write({USERS: "OFFSET 1\n"})
    assert "only they can agree" in call({"file_path": USERS})
    assert project.run("sh", "-c", then).code == 0
    call(then)
    assert (f"still broken:\n- {USERS}:1" in hook("stop")) == is_held
    project.write({USERS: "OFFSET 1\nmore\n"})
    call({"file_path": USERS})
    assert ("still broken" in hook("stop")) == ("checkout" in then)


def test_a_reader_is_not_blamed_for_what_a_person_broke(project, call, hook):
    record(project, rule("d1", CURSORS, forbids="`OFFSET`"))
    call("git status", tool_name="Bash")
    project.write({USERS: "OFFSET 1\n"})
    assert "breaks" not in call(f"cat {USERS}", tool_name="Bash")
    assert hook("stop") == ""


def test_a_call_with_nothing_new_runs_no_git_and_loads_nothing_slow(project, call):
    record(project, rule("d1", CURSORS, forbids="`OFFSET`", keeps="`LIMIT`"))
    assert CURSORS in call(f"cat {USERS}")
    project.write({USERS: "LIMIT = 2\n"})
    code = (
        "import sys; from warmstart.main import main; "
        "main(['agent-hook', 'claude', 'tool']); print(*sys.modules)"
    )
    command = f"cd src && cat ../{USERS}"
    payload = {"session_id": "s1", "tool_name": "Bash", "tool_input": {"command": command}}
    env = {"PATH": "", "PYTHONPATH": os.path.dirname(sys.modules["warmstart"].__path__[0])}
    done = project.run(sys.executable, "-S", "-c", code, input=json.dumps(payload), env=env)
    reply, loaded = done.out.splitlines()
    assert (reply, done.err) == ("{}", "")
    assert not {"typing", "pathlib", "subprocess", "hashlib"} & set(loaded.split())


def test_a_revert_comes_with_its_file_except_to_the_session_that_made_it(project, call):
    work = project.commit("Bundle the app", {"web/app.js": "1"})
    assert call("cat web/app.js") == ""
    project.commit(f"Too slow\n\nThis reverts commit {work}.", {"web/app.js": ""})
    assert re.search('Dead end: "Bundle the app" was reverted .*: Too slow', call("cat web/app.js"))
    project.commit("Split the app", {"web/app.js": "2"})
    project.git("revert", "--no-edit", "HEAD")
    assert call("git revert --no-edit HEAD") == call("cat web/app.js") == ""
    assert "Split the app" in call("cat web/app.js", agent_id="a1")
