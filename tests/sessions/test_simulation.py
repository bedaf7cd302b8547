"""Two sessions share a work tree through random edits, branches, stashes and handoffs.

Every message has a marked word of its own. A model of the rules says which the briefing may quote.
"""

import random
import re
from collections import defaultdict

import pytest

from support.chats import Chat, unsaved_part

BRANCHES = ("main", "paging", "login")
STEPS = 40
MARK = "zebra"


class Story:
    def __init__(self, project, seed):
        self.project, self.chance, self.count = project, random.Random(seed), 0
        files = {f"{id}-{branch}.py": "START = 1\n" for id in "ab" for branch in BRANCHES}
        project.commit("Add the files", {**files, "person.py": ""})
        for branch in BRANCHES[1:]:
            project.git("branch", branch)
        self.chats = [Chat(project, id) for id in "ab"]
        self.branch, self.stashes = "main", []
        self.said = []  # (chat, branch, word, step)
        self.handed_off = defaultdict(list)  # the steps of each chat's handoffs
        self.unsaved = defaultdict(list)  # the steps of the edits, by chat and branch

    def step(self):
        self.count += 1
        chat = self.chance.choice(self.chats)
        actions = (
            self.edit, self.edit, self.edit_by_script, self.ask, self.hand_off, self.draft,
            self.switch, self.switch, self.commit, self.rebase, self.person_edits,
        )  # fmt: skip
        self.chance.choice(actions)(chat)

    def say(self, chat):
        word = f"{MARK}{self.count}"
        self.said.append((chat, self.branch, word, self.count))
        return chat.say(f"Between us, {word}, please go on")

    def ask(self, chat):
        self.say(chat).read("app.py").stop()

    def edit(self, chat):
        path = f"{chat.id}-{self.branch}.py"
        self.say(chat).edit({path: self.project.read(path) + f"STEP_{self.count} = 1\n"})
        self.unsaved[chat, self.branch].append(self.count)

    def edit_by_script(self, chat):
        path = f"{chat.id}-{self.branch}"
        self.say(chat).read("app.py").shell(f'f={path}; echo "STEP_{self.count} = 1" >> "$f.py"')
        self.unsaved[chat, self.branch].append(self.count)

    def person_edits(self, _):
        self.project.write({"person.py": f"STEP = {self.count}\n"})
        for chat in self.chats:
            self.ask(chat)
        self.project.git("restore", "person.py")

    def hand_off(self, chat):
        self.say(chat).hand_off().stop()
        self.cover(chat)

    def draft(self, chat):
        drafted = [each for each in self.chats if self.unsaved[each, self.branch]]
        expected = self.expected()
        result = self.project.warmstart("handoff", "--from", "last")
        assert result.code == (0 if drafted else 2), result.text
        assert set(re.findall(rf"{MARK}\d+", result.out)) == expected
        for each in drafted:
            self.cover(each)
        if drafted:
            chat.use("Bash", command=".warmstart/run handoff --from last").hand_off()
            self.cover(chat)

    def cover(self, chat):
        self.handed_off[chat].append(self.count)
        self.unsaved[chat, self.branch].clear()

    def commit(self, chat):
        chat.shell("git add -A && git commit -qm Work")

    def switch(self, chat):
        """Put the work aside, by a person or by a session, and take up another branch's."""
        by_session = self.chance.random() < 0.5
        run = chat.shell if by_session else lambda line: self.project.run("sh", "-c", line)
        if self.project.git("status", "--porcelain"):
            run("git stash -u")
            self.stashes.insert(0, self.branch)
        self.branch = self.chance.choice(BRANCHES)
        run(f"git switch {self.branch}")
        if self.branch in self.stashes:
            run(f"git stash pop stash@{{{self.stashes.index(self.branch)}}}")
            self.stashes.remove(self.branch)

    def rebase(self, _):
        self.project.git("rebase", "--autostash", "--force-rebase", "main")

    def expected(self):
        """Return the marked words that the briefing must quote."""
        return {
            word
            for chat, branch, word, step in self.said
            if branch == self.branch and (edits := self.unsaved[chat, branch])
            if step > max((at for at in self.handed_off[chat] if at < edits[0]), default=0)
        }


@pytest.mark.parametrize("seed", range(4))
def test_each_briefing_quotes_what_it_should_and_no_message_enters_the_work_tree(project, seed):
    story, quoted = Story(project, seed), set()
    for _ in range(STEPS):
        story.step()
        assert project.git("branch", "--show-current") == story.branch
        words = set(re.findall(rf"{MARK}\d+", unsaved_part(project)))
        assert words == story.expected(), f"after step {story.count}"
        quoted |= words
        files = (path for path in project.path.rglob("*") if path.is_file())
        assert not [path for path in files if MARK.encode() in path.read_bytes()]
    assert MARK not in project.git("log", "--all", "--patch")
    assert quoted
