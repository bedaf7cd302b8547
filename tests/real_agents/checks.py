"""What the mock must have received in each session: the cells of the table in docs/agents.md."""

from real_agents.agents import WIRED
from real_agents.model import REPLY_TOKENS, SUMMARY
from real_agents.sessions import (
    FAILING_COMMAND,
    FILES,
    FROZEN_REASON,
    LATER_DECISION,
    NEXT_STEP,
    PROMPT,
    REASON,
    RULES,
    delegating_session,
    governed_session,
    headless_session,
    killed_session,
    linked_session,
    whole_session,
)

BRIEFING = "warmstart briefing"
AT_FILE = "warmstart: recorded for the files in that call"
REQUEST = "warmstart: the context holds"
REMINDER = "warmstart: code changed"
FROZEN = "schema.sql is frozen"
STILL_BROKEN = "is still broken"


def expect(found, *allowed):
    assert found in allowed, f"expected {' or '.join(map(repr, allowed))}, found {found!r}"


def expect_in(text, *phrases):
    missing = [phrase for phrase in phrases if phrase not in text]
    assert not missing, f"missing: {missing}"


def check_instructions(session):
    expect_in(session.request("start"), ".warmstart/run handoff", "warmstart-handoff")


def check_briefing(session):
    expect_in(session.request("start"), BRIEFING, NEXT_STEP)
    expect(session.request("edit").count(BRIEFING), 1)


def check_decision(session):
    expect(session.steps_with(AT_FILE), ["edit"])
    expect_in(session.request("edit").partition(AT_FILE)[2], "Cap payloads", REASON)


def check_nested_rules(session):
    """Check that each rule comes once, whether from warmstart or from the agent itself."""
    expect(session.steps_with(RULES["api"]), ["after_shell"])
    expect(session.steps_with(RULES["jobs"]), ["after_read"])
    expect([session.request("held").count(rule) for rule in RULES.values()], [1, 1])


def check_frozen_edit(session):
    """Check that the edit is stopped with the reason, and only once where nobody can be asked."""
    project = session.machine.project
    expect(session.steps_with(FROZEN)[:1], ["stopped"])
    expect_in(session.request("stopped").partition(FROZEN)[2], FROZEN_REASON)
    expect(project.read("first.txt"), FILES["schema.sql"])
    expect("edited" in project.read("schema.sql"), not session.agent.asks)


def check_held_turn(session):
    expect(session.steps_with(STILL_BROKEN), ["held"])
    expect(list(session.requests)[-1], "held")


def check_mcp_argument(session):
    expect(session.steps_with(AT_FILE)[-1:], ["stop"])
    expect_in(session.request("stop").rpartition(AT_FILE)[2], "Cap payloads")


def check_request(session):
    expect(session.steps_with(REQUEST), ["warned"], ["warned_late"])
    expect_in(session.request("warned_late").partition(REQUEST)[2], "65%")


def check_compaction(session):
    expect_in(session.request("compacted"), SUMMARY)
    expect(session.steps_with(LATER_DECISION)[:1], ["compacted"], ["compacted_late"])
    expect_in(session.request("compacted_late"), BRIEFING, NEXT_STEP)


def check_reminder(session):
    expect(session.steps_with(REMINDER), ["full"])
    expect(list(session.requests)[-1], "end")


def check_commands(session):
    """Check that `decide`, `verify` and `handoff` worked, and that a commit finds the result."""
    machine = session.machine
    expect_in(session.request("handoff"), "pass, 2 passed, 0 failed")
    expect_in(machine.run(".warmstart/run", "resume").out, "Tell the clients", LATER_DECISION)
    expect(machine.run(".warmstart/run", "resume", "--format", "json").json["unsaved"], False)
    machine.run("git", "commit", "--all", "--message", "Raise the limit")
    expect_in(machine.run("git", "log", "-1", "--format=%(trailers)").out, "pass, 2 passed")


def check_mcp(session):
    expect(session.request("end").count(REASON), session.request("recall").count(REASON) + 1)


def check_cost(session):
    costs = session.machine.run(".warmstart/run", "cost", "--format", "json").json["sessions"]
    expect([cost["agent"] for cost in costs], [session.agent.name])
    cost = costs[0]
    expect(cost["calls_before_first_edit"], 2)
    expect(cost["tokens_at_first_edit"], 20_000, 20_000 + REPLY_TOKENS)
    expect(cost["context_tokens"], 15_000, 15_000 + REPLY_TOKENS)


def check_subagent(session):
    """Check that the subagent gets the decision, and only its parent the request for a handoff."""
    expect_in(session.request("subagent_end"), AT_FILE)
    expect(session.steps_with(REQUEST), ["parent"], ["end"])


def check_recovery(session):
    expect_in(session.request("start"), PROMPT, FAILING_COMMAND)
    expect(session.request("start").count("Unsaved work, unreviewed"), 1)


def check_continuation(session):
    expect(session.request("start").count("Unsaved work, unreviewed"), 1)


def check_draft(session):
    """Check that the user's words are printed and not written, and that the work is then saved."""
    machine = session.machine
    expect_in(machine.run(".warmstart/run", "handoff", "--from", "last").out, PROMPT)
    expect_in(handoff := machine.project.read("PROGRESS.md"), "limits.py", NEXT_STEP)
    expect([text for text in (PROMPT, FAILING_COMMAND) if text in handoff], [])
    expect(machine.run(".warmstart/run", "resume", "--format", "json").json["unsaved"], False)


CHECKS = {
    whole_session: {
        "Instructions": check_instructions,
        "Briefing": check_briefing,
        "Decision at a file": check_decision,
        "Request at 60%": check_request,
        "After compaction": check_compaction,
        "Reminder": check_reminder,
        "Commands": check_commands,
        "MCP": check_mcp,
        "Cost": check_cost,
    },
    killed_session: {"Killed": check_recovery, "Draft": check_draft},
}


def plan(agent):
    """Return the sessions to run with this agent, and the checks of each."""
    checks = {
        run: {cell: check for cell, check in cells.items() if cell not in agent.lacks}
        for run, cells in CHECKS.items()
    }
    if agent in WIRED:
        checks[governed_session] = {
            "Nested rules": check_nested_rules,
            "Frozen edit": check_frozen_edit,
            "Held turn": check_held_turn,
            "A file in an MCP call": check_mcp_argument,
        }
    if agent.sandboxed:
        checks[linked_session] = {"Commands in a linked work tree": check_commands}
    if agent.headless:
        checks[headless_session] = {"Headless run": check_continuation}
    if agent.subagent:
        checks[delegating_session] = {"Subagent": check_subagent}
    return {run: cells for run, cells in checks.items() if cells}
