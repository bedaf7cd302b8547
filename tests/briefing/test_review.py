"""The report on a pull request, and the notices on its lines."""

import re

import pytest
from markdown_it import MarkdownIt

from support.branches import CONFIG, hand_off, land, switch

API = "src/api/users.py"
HOSTILE = "<img src=x> [a](http://x.example) @someone #12 **b** </details> | `c"


def run(project, *args):
    result = project.warmstart(*args)
    assert result.code == 0, result.text
    return result


def report(project):
    return project.warmstart("gate", "--format", "markdown").out


def headings(text):
    return re.findall(r"(?m)^#+ (.*)", text)


def section(text, title):
    return text.partition(f"### {title}\n")[2].partition("\n#")[0]


@pytest.fixture
def ruled(project):
    """A branch off a base that has an open item, and the ruling `cursors`."""
    switch(project, "earlier")
    project.write({API: "LIMIT = 1\n"})
    flags = ("--applies-to", "src/api/**", "--forbids", "OFFSET ", "--ruling", "--id", "cursors")
    run(project, "decide", "Use cursors", "--why", "offsets skip rows", *flags)
    hand_off(project, "Paged the list", "--pending", "There is no last page")
    land(project, "earlier")
    switch(project, "work")
    return project


def test_plain_work_has_nothing_to_look_at_and_no_empty_section(project):
    switch(project, "work")
    project.write({"app.py": "x = 1\n"})
    hand_off(project)
    assert headings(report(project)) == ["Handoff gate: passed", "The work"]


@pytest.mark.parametrize(("after", "is_shown"), [("a\n@auth\nb\n", True), ("@auth\nb\n", False)])
def test_a_line_that_loses_a_kept_text_is_shown_though_the_file_keeps_one(project, after, is_shown):
    project.write({API: "@auth\na\n@auth\nb\n"})
    run(project, "decide", "Log in", "--why", "audit", "--applies-to", API, "--keeps", "@auth")
    project.commit("Decide")
    switch(project, "work")
    project.write({API: after})
    hand_off(project)
    assert run(project, "gate").out.count("removes 1 of its 2 uses") == is_shown
    assert (f"`{API}:1` removes 1 of its 2" in section(report(project), "Needs a look")) == is_shown


def test_a_kept_text_that_is_commented_out_is_shown(project):
    project.write({API: "@auth\na\n"})
    run(project, "decide", "Log in", "--why", "audit", "--applies-to", API, "--keeps", "@auth")
    project.commit("Decide")
    switch(project, "work")
    project.write({API: "# @auth\na\n"})
    hand_off(project)
    assert f"`{API}:1` comments out" in section(report(project), "Needs a look")


def test_the_work_its_items_and_its_decisions_follow_what_needs_a_look(ruled):
    ruled.write({API: "LIMIT = 2\n"})
    run(ruled, "decide", "Limit is two", "--why", "pages are small")
    flags = ("--pending", "Sort order varies", "--closes", "last page", "--exit-test", "test_sort")
    hand_off(ruled, "Halved the page", *flags)
    text = report(ruled)
    assert headings(text)[1:] == ["Needs a look", "The work", "Open items", "Decisions"]
    assert "0 of 1 met" in section(text, "Needs a look")
    assert "**Opens:** Sort order varies\n- **Closes:** There is no last page" in text
    assert re.findall("“(.*?)”", section(text, "Decisions")) == ["Limit is two", "Use cursors"]


@pytest.mark.parametrize("files", [{API: "LIMIT = 2\n"}, {"README.md": "Hello\n"}])
def test_a_waived_or_exempt_change_gets_one_line(ruled, files):
    ruled.commit("Edit\n\nHandoff: none (a typo)", files)
    (line,) = report(ruled).splitlines()
    assert line.startswith("**Handoff gate: passed**, because ")


def test_a_missing_handoff_names_the_label_before_any_command(ruled):
    ruled.commit("Edit", {API: "LIMIT = 2\n"})
    result = ruled.warmstart("gate", "--format", "markdown")
    shown = result.out.partition("<details>")[0]
    assert (result.code, "`no-handoff`" in shown, "--objective" in shown) == (1, True, False)


def test_report_mode_says_what_would_have_failed(project):
    project.commit("Pilot", {CONFIG: "gate: {mode: report}\n"})
    switch(project, "work")
    project.commit("Edit", {"app.py": "x = 1\n"})
    assert "would have failed" in headings(run(project, "gate", "--format", "markdown").out)[0]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["Use offsets", "--why", "simpler", "--supersedes", "cursors"], "**Supersedes**"),
        (["Use cursors", "--why", "unless it is hard"], "Its reason was: offsets skip rows"),
        (["Use cursors", "--applies-to", API], "drops a check or a path"),
    ],
)
def test_any_change_to_a_ruling_needs_a_look_though_no_code_changes(ruled, flags, said):
    run(ruled, "decide", *flags)
    ruled.commit("Decide")
    look = section(report(ruled), "Needs a look")
    assert ("the ruling “Use cursors”" in look, said in look) == (True, True)


@pytest.mark.parametrize("way", ["Overridden", "Superseded"])
def test_a_line_that_is_let_through_is_listed_and_gets_a_notice(ruled, way):
    if way == "Superseded":
        run(ruled, "decide", "Use offsets", "--why", "simpler", "--supersedes", "cursors")
        hand_off(ruled)
    override = "Overrides: cursors (ten rows)" * (way == "Overridden")
    ruled.commit(f"Page\n\nHandoff: none (tiny)\n{override}", {API: "LIMIT = 1\nOFFSET 5\n"})
    assert f"`{API}:2`" in section(report(ruled), "Needs a look")
    out = run(ruled, "gate", "--format", "github").out
    assert f"::notice file={API},line=2,title={way} check::This change adds" in out


def test_users_text_stays_text(ruled):
    ruled.write({f"src/api/{HOSTILE.replace('/', '')}.py": f"OFFSET {HOSTILE}\n"})
    run(ruled, "decide", HOSTILE, "--why", HOSTILE)
    hand_off(ruled, f"# {HOSTILE}", "--objective", HOSTILE, "--pending", HOSTILE)
    html = MarkdownIt().render(report(ruled))
    tags = {"h2", "h3", "p", "ul", "li", "strong", "code", "pre", "details", "summary"}
    assert set(re.findall(r"<(\w+)", html)) == tags
    assert html.count("</details>") == 1
    assert not re.search("@someone|#12|http:", re.sub(r"(?s)<code.*?</code>", "", html))


def test_a_large_report_fits_a_comment_and_says_what_it_leaves_out(ruled):
    lines = "".join(f"OFFSET {number} {'é' * 90}\n" for number in range(2000))
    ruled.commit("Page\n\nOverrides: cursors (generated)", {API: lines})
    hand_off(ruled)
    text = report(ruled)
    assert len(text.encode()) < 65_536
    assert re.search(r"and [\d,]+ more lines", text)
    assert "The work" in headings(text)


def test_a_line_of_code_with_backticks_is_shown_as_it_is(ruled):
    line = "query(`SELECT * FROM users OFFSET ${n}`);"
    ruled.commit("Page\n\nOverrides: cursors (ten rows)", {API: f"{line}\n"})
    assert f"<code>{line}</code>" in MarkdownIt().render(report(ruled))
