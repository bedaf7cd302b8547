import random

from support.project import Project
from warmstart.git.history import merge_bases_of_head
from warmstart.git.repo import Repo


def test_merge_bases_from_the_cache_are_those_that_git_finds(tmp_path):
    project, chance = Project.create(tmp_path / "app"), random.Random(1)
    project.commit("Start")
    project.git("branch", "topic")
    answers = set()
    for step in range(30):
        here, there = chance.sample(["main", "topic"], 2)
        project.git("switch", "-q", here)
        if chance.random() < 0.4:
            project.git("merge", "-q", "--no-edit", chance.choice(["--ff", "--no-ff"]), there)
        else:
            project.commit(f"Take step {step}")
        head, base = project.git("rev-parse", "topic", "main").split()
        expected = project.git("merge-base", "--all", head, base).split()
        assert list(merge_bases_of_head(Repo.find(project.path), head, [base])) == expected
        answers.add("head" if expected == [head] else "base" if expected == [base] else "older")
    assert answers == {"head", "base", "older"}
