import os
import sys

import pytest

from support.evidence import during_tests, head_code, on_disk, staged, verify


def test_litter_is_not_code_on_this_run_or_the_next(project):
    during_tests(project, "echo $$ > report.xml; [ -f built.js ] || echo 1 > built.js")
    for _ in range(2):
        result = verify(project)
        assert (result["verified"], result["code"]) == ("pass", head_code(project))
        assert (result["litter"], result["untracked"]) == (["built.js", "report.xml"], [])
        assert (staged(project).state, staged(project).left_out) == ("pass", 0)
    project.write({"report.xml": "from a run by hand", "built.js": None})
    assert on_disk(project).state == "pass"


def test_litter_of_a_run_by_hand_is_known_by_being_rewritten(project):
    during_tests(project, "echo same > test-binary; rm old.tmp")
    project.write({"test-binary": "same\n", "old.tmp": ""})
    os.utime(project.path / "test-binary", (1, 1))
    assert verify(project)["litter"] == ["old.tmp", "test-binary"]
    assert (staged(project).state, staged(project).left_out) == ("pass", 0)


def test_a_file_that_appeared_during_a_run_is_tested_by_the_next(project):
    during_tests(project, "[ -f new.py ] || echo 1 > new.py")
    verify(project)
    project.git("add", "new.py")
    assert staged(project).changed == on_disk(project).changed == ("new.py",)
    project.git("reset", "-q")
    verify(project)
    project.git("add", "new.py")
    assert staged(project).state == on_disk(project).state == "pass"


def test_source_that_appeared_during_a_run_is_code_once_someone_edits_it(project):
    during_tests(project, "[ -f new.py ] || echo 1 > new.py")
    verify(project)
    project.write({"new.py": "2\n"})
    assert on_disk(project).changed == ("new.py",)
    assert verify(project)["untracked"] == ["new.py"]
    assert (on_disk(project).state, staged(project).left_out) == ("pass", 1)


def test_source_that_every_run_generates_stays_litter(project):
    during_tests(project, "echo $$ > version.py")
    assert [verify(project)["verified"] for _ in range(2)] == ["pass", "pass"]


def test_ignored_files_are_neither_code_nor_litter(project):
    project.write({".gitignore": "*.o\n"})
    during_tests(project, "echo $$ > app.o")
    assert verify(project)["litter"] == []
    project.write({"other.o": ""})
    assert on_disk(project).state == "pass"


@pytest.mark.parametrize("into", ["> out.txt", "| tee out.txt"])
def test_the_commands_own_output_is_not_code(project, into):
    if "tee" in into and sys.platform != "linux":
        pytest.skip("needs /proc")
    project.write({"notes.txt": ""})
    assert project.run("sh", "-c", f"warmstart verify {into}").code == 0
    assert on_disk(project).state == "pass"
    assert staged(project).left_out_paths == ("notes.txt",)
