from warmstart.config import Commands, Config, Paths
from warmstart.evidence.run import project_command


def test_init_sh_is_the_default():
    assert project_command(Config(), "test").label == "./init.sh test"


def test_a_configured_command_wins_and_an_empty_one_is_nothing():
    config = Config(commands=Commands(test="make check && make lint\n", start=" "))
    assert project_command(config, "test").argv == ("sh", "-c", "make check && make lint")
    assert project_command(config, "start") is None
    assert project_command(config, "setup").label == "./init.sh setup"


def test_the_path_of_init_sh_stays_a_path(blank):
    blank.write({"my tools/$(x).sh": '#!/bin/sh\necho "ran $1"\n'})
    command = project_command(Config(paths=Paths(init="my tools/$(x).sh")), "setup")
    assert blank.run(*command.argv).out == "ran setup\n"
