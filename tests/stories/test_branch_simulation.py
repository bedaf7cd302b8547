"""A team's branches, drawn at random. After every step, only the branch's own handoff has changed.

The test keeps its own record of who wrote each file, and never asks warmstart for that.
A fresh clone must also give the same handoff, open items and decisions as the author's.
"""

import random
import re
import shutil
import textwrap

import pytest

from support.branches import CONFIG, hand_off, open_items, switch
from support.project import Project

ROUNDS = 2


class Team:
    def __init__(self, project, seed):
        self.project, self.chance = project, random.Random(seed)
        self.own = {}  # each live branch's handoff, or None
        self.landed = set()
        self.squashes = []
        self.numbers = iter(range(1000))

    def handoffs(self):
        files = self.project.path.glob("docs/handoffs/2*")
        return {f"docs/handoffs/{file.name}": file.read_bytes() for file in files}

    def pick(self):
        if not self.own:
            self.cut()
        name = self.chance.choice(sorted(self.own))
        switch(self.project, name)
        return name

    def work(self, name, *flags):
        """Hand off, and check that exactly the expected file changed."""
        number, before = next(self.numbers), self.handoffs()
        self.project.write({f"step_{number}.py": "pass\n"})
        item = f"Check the *slow* path of step_{number} once the importer has been switched over"
        path = hand_off(self.project, f"Step {number}", "--pending", item, *flags)
        after = self.handoffs()
        assert {p for p in before | after if before.get(p) != after.get(p)} == {path}
        if "--new" in flags or self.own[name] in (None, *self.landed):
            assert path not in before
        else:
            assert path == self.own[name]
        self.own[name] = path

    def cut(self, start=None):
        """Cut a branch from the base, the integration branch or another branch."""
        start = start or self.chance.choice(["main", "epic", "epic", *sorted(self.own)])
        name = f"topic-{next(self.numbers)}"
        switch(self.project, name, start)
        self.own[name] = None
        return name

    def start(self):
        self.work(self.cut())

    def go_on(self):
        self.work(self.pick())

    def start_anew(self):
        self.work(self.pick(), "--new")

    def decide_and_close(self):
        name = self.pick()
        self.work(name)
        title = f"Use plan {next(self.numbers)}"
        assert self.project.warmstart("decide", title, "--why", "it is simpler").code == 0
        self.work(name, "--closes", self.chance.choice(sorted(open_items(self.project))))

    def rename(self):
        old, new = self.pick(), f"renamed/{next(self.numbers)}"
        self.project.git("branch", "-m", new)
        self.own[new] = self.own.pop(old)
        self.work(new)

    def delete_parent(self):
        parent = self.pick()
        child = self.cut(parent)
        self.project.git("branch", "-D", parent)
        del self.own[parent]
        self.work(child)

    def merge(self, target):
        name = self.pick()
        switch(self.project, target)
        how = self.chance.choice(["--squash", "--no-ff"])
        self.project.git("merge", "-q", "--no-commit", "-X", "ours", how, name)
        commit = self.project.commit(f"Take in {name}")
        if target == "main":
            self.landed.update(self.handoffs())
            self.squashes += [commit] if how == "--squash" else []
        if self.chance.random() < 0.7:
            self.project.git("branch", "-D", name)
            del self.own[name]

    def integrate(self):
        self.merge("epic")
        self.work(self.cut("epic"))

    def land(self):
        self.merge("main")

    def deploy(self):
        """Put a branch on the `main` of a deploy remote or of a stranger's fork."""
        name = self.pick()
        remote = self.chance.choice(["heroku", "stranger"])
        self.project.git("push", "-qf", remote, f"{name}:main")
        self.work(name)

    def backport(self):
        if not self.squashes:
            self.land()
            return
        name = self.cut("release/1")
        self.project.run("git", "cherry-pick", "-x", self.chance.choice(self.squashes))
        self.project.commit("Finish the backport")
        self.work(name)
        self.project.git("switch", "-q", "main")
        self.project.git("branch", "-D", name)
        del self.own[name]

    def format(self):
        """Rewrap the branch's handoff and change its emphasis, as a Markdown formatter does."""
        name = self.pick()
        if self.own[name] not in (None, *self.landed):
            before = len(open_items(self.project))
            self.project.commit(
                "Format", {self.own[name]: reformat(self.project.read(self.own[name]))}
            )
            assert len(open_items(self.project)) == before
        self.work(name)


def answers(project):
    """Return the handoff, whether it is the branch's own, the open items and the decisions."""
    status = project.warmstart("status", "--format", "json").json
    found = project.warmstart("recall", "--limit", "100", "--format", "json").json["results"]
    return (
        status["current"]["handoff"],
        "of its own" in status["current"]["state"],
        sorted((item["text"], item["source"]) for item in status["open_items"]),
        sorted(each["id"] for each in found if not each["unmerged"]),
    )


def assert_a_fresh_clone_agrees(project, path):
    project.git("clone", "-q", "--shared", "--template=", ".", path)
    assert answers(Project(path)) == answers(project)
    shutil.rmtree(path)


def reformat(text):
    text = re.sub(r"(?m)^(#.*)\n(?!\n)", r"\1\n\n", text.replace("*slow*", "_slow_"))
    return re.sub(r"(?m)^- .*", lambda m: textwrap.fill(m[0], 40, subsequent_indent="  "), text)


@pytest.mark.parametrize("seed", [1, 2])
def test_no_step_changes_another_branchs_handoff(project, tmp_path, seed):
    project.commit("Keep releases", {CONFIG: 'base_branches: [main, "release/*"]\n'})
    for name in ("epic", "release/1"):
        project.git("branch", name)
    for name in ("heroku", "stranger"):
        project.git("init", "-q", "--bare", tmp_path / name)
        project.git("remote", "add", name, tmp_path / name)
    team = Team(project, seed)
    kinds = [
        team.start, team.go_on, team.rename, team.delete_parent, team.integrate, team.land,
        team.land, team.deploy, team.backport, team.format, team.start_anew, team.decide_and_close,
    ]  # fmt: skip
    for step in team.chance.sample(kinds * ROUNDS, len(kinds) * ROUNDS):
        step()
        assert_a_fresh_clone_agrees(project, tmp_path / "fresh")
