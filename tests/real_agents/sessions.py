"""The sessions that each agent is taken through."""

import math
from typing import NamedTuple

from real_agents.agents import WIRED, Agent
from real_agents.machine import Machine
from real_agents.model import Step
from support.project import Project

PROMPT = "Raise the upload limit to 2 MiB, and never rename the constant LIMIT."
NEXT_STEP = "Measure uploads on staging"
REASON = "larger bodies ran the workers out of memory"
FAILING_COMMAND = "make deploy"
LATER_DECISION = "Reject oversize uploads early"
RULES = {"api": "Handlers return dataclasses.", "jobs": "Jobs must be safe to run twice."}
FROZEN_REASON = "the reporting team reads this table"

FILES = {
    "Makefile": "test:\n\t@sh tests.sh\n",
    "tests.sh": "grep -q 'LIMIT = 2' limits.py && printf '1..2\\nok 1 - small\\nok 2 - large\\n'\n",
    "limits.py": "LIMIT = 1\n",
    "notes.txt": "Nothing governs this file.\n",
    "schema.sql": "CREATE TABLE uploads (id int);\n",
    **{f"{folder}/AGENTS.md": f"{rule}\n" for folder, rule in RULES.items()},
    **{f"{folder}/main.py": "READY = True\n" for folder in RULES},
    # The title stays out of the conversation, so only a new briefing can bring it in.
    "decide.sh": f".warmstart/run decide '{LATER_DECISION}' --why 'it saves memory' >/dev/null\n",
}
LOGBOOK = (
    (".warmstart/run", "mcp"),  # installs the server, which then finds its input closed
    (".warmstart/run", "decide", "Cap payloads", "--why", REASON, "--applies-to", "limits.py"),
    (
        ".warmstart/run", "decide", "Freeze the schema", "--why", FROZEN_REASON,
        "--applies-to", "schema.sql", "--frozen", "--ruling",
    ),
    (".warmstart/run", "handoff", "--objective", "Uploads", "--exit", "Live", "--next", NEXT_STEP),
)  # fmt: skip
HANDOFF = ".warmstart/run handoff --done 'Raised the limit to 2 MiB' --next 'Tell the clients'"

# Qwen Code does not wait for the briefing after a compaction. It asks for a reason to sleep.
PAUSE = "sleep 5 # intentional-sleep: take as long as a real reply"


class Session(NamedTuple):
    agent: Agent
    machine: Machine
    requests: dict

    def steps_with(self, phrase):
        """Return the steps whose request has the phrase more often than the one before it."""
        counts = [text.count(phrase) for text in self.requests.values()]
        pairs = zip(self.requests, counts, [0, *counts], strict=False)
        return [step for step, count, before in pairs if count > before]

    def request(self, step):
        assert step in self.requests, f"the session ended early, after {list(self.requests)[-1:]}"
        return self.requests[step]


def first_steps(agent, machine):
    notes, limits = (str(machine.project.path / name) for name in ("notes.txt", "limits.py"))
    return [
        Step("start", 10_000, agent.read(notes)),
        Step("read", 15_000, agent.read(limits)),
        Step("edit", 20_000, agent.edit(limits, "LIMIT = 1", "LIMIT = 2")),
    ]


def last_steps(agent):
    return [
        Step("verify", 13_000, agent.shell(".warmstart/run verify")),
        Step("handoff", 14_000, agent.shell(HANDOFF)),
        Step("end", 15_000, "The handoff is written."),
    ]


def whole_session(agent, machine):
    """Read, edit, pass 60% of the window on failing commands, stop, compact, and hand off."""
    percent = math.ceil(agent.window / 100)
    verify, handoff, end = last_steps(agent)
    stop = [] if "Reminder" in agent.lacks else [Step("stop", 25 * percent, "The limit is raised.")]
    steps = [
        *first_steps(agent, machine),
        Step("decide", 25 * percent, agent.shell("sh decide.sh")),
        Step("past_60", 65 * percent, agent.shell("exit 3")),
        Step("warned", 65 * percent, agent.shell("exit 4")),
        Step("warned_late", 65 * percent, agent.shell("echo one")),
        *stop,
        Step("full", 99 * percent, agent.shell("echo two")),
        Step("compacted", 11_000, agent.shell(PAUSE)),
        Step("compacted_late", 12_000, agent.shell("echo four")),
        verify,
        handoff,
        *([Step("recall", 14_000, agent.recall("payloads"))] if agent.recall else []),
        end,
    ]
    return Session(agent, machine, machine.session(agent, PROMPT, steps))


def governed_session(agent, machine):
    """Meet two nested rules, name a file to an MCP tool, and try twice to edit a frozen file."""
    job, schema = (str(machine.project.path / name) for name in ("jobs/main.py", "schema.sql"))
    edit = agent.edit(schema, "CREATE TABLE uploads (id int);", "CREATE TABLE edited (id int);")
    steps = [
        Step("start", 10_000, agent.shell("cat api/main.py")),
        Step("after_shell", 11_000, agent.read(job)),
        Step("after_read", 12_000, agent.read(schema)),
        Step("edit", 13_000, edit),
        Step("stopped", 14_000, agent.shell("cp schema.sql first.txt")),
        Step("edit_again", 15_000, edit),
        Step("append", 16_000, agent.shell(f"echo '-- more' >> schema.sql; {PAUSE}")),
        Step("recall", 17_000, agent.recall("limits.py")),
        Step("stop", 18_000, "The table is renamed."),
        Step("held", 19_000, "I will ask about the schema."),
    ]
    return Session(agent, machine, machine.session(agent, PROMPT, steps))


def linked_session(agent, machine):
    """Edit and hand off in a linked work tree, whose git directory is outside the sandbox."""
    machine.run("git", "worktree", "add", "-b", "uploads", "../linked")
    machine.project = Project(machine.folder / "linked")
    verify, handoff, end = last_steps(agent)
    handoff = handoff._replace(reply=agent.shell(f"{HANDOFF} --objective Uploads --exit Merged"))
    decide = Step("decide", 21_000, agent.shell("sh decide.sh"))
    steps = [*first_steps(agent, machine), decide, verify, handoff, end]
    return Session(agent, machine, machine.session(agent, PROMPT, steps))


def delegating_session(agent, machine):
    """Pass 60% of the window with the call that starts a subagent, which reads a governed file."""
    start, finish = agent.subagent
    tokens = 65 * (agent.window // 100)
    steps = [
        Step("start", tokens, start),
        Step("subagent_read", 5_000, agent.read(str(machine.project.path / "limits.py"))),
        Step("subagent_end", 6_000, finish),
        Step("parent", tokens, agent.shell("echo one")),
        Step("end", tokens, "The limit is 1."),
    ]
    return Session(agent, machine, machine.session(agent, PROMPT, steps))


def headless_session(agent, machine):
    """Edit in a run that exits before it can be reminded. Return the run that continues it."""
    headless = agent._replace(server="", arguments=agent.headless)
    machine.session(headless, PROMPT, [*first_steps(agent, machine), Step("end", 21_000, "Done.")])
    continued = headless._replace(arguments=f"{agent.headless} --continue")
    requests = machine.session(continued, "Carry on.", [Step("start", 22_000, None)])
    return Session(agent, machine, requests)


def killed_session(agent, machine):
    """Kill the agent after an edit and a failed command. Return the session that follows."""
    failure = Step("fail", 21_000, agent.shell(FAILING_COMMAND))
    steps = [*first_steps(agent, machine), failure, Step("killed", 22_000, None)]
    assert "killed" in machine.session(agent, PROMPT, steps), f"{agent.title} ended by itself"
    successor = next(other for other in WIRED if other != agent)
    requests = machine.session(successor, "Carry on.", [Step("start", 10_000, None)])
    return Session(successor, machine, requests)
