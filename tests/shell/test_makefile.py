import pytest

from warmstart.git.repo import Repo
from warmstart.git.snapshots import WorkTree
from warmstart.shell.makefile import has_make_target


def has_lint(blank, text):
    blank.write({"Makefile": text, "mk/a.mk": "lint:\n", "mk/b.mk": "include Makefile\nb:\n"})
    return has_make_target(WorkTree(Repo.find(blank.path)), "Makefile", "lint")


@pytest.mark.parametrize(
    "text",
    [
        "\ufefflint: ## Check\r\n\truff\r\n",
        "fmt \\\n  lint:: deps\n",
        "ifdef CI\n  lint: ; ruff\nendif\n",
        "include mk/b.mk mk/a.mk\n",
        "-include local.mk\n",
        "include $(ROOT)/rules.mk\n",
        "l%:\n\t@echo $@\n",
        ".DEFAULT:\n\t$(MAKE) -C src $@\n",
        "A = fmt\nA += $(B)\nB := lint\n$(A):\n",
        "$(addprefix li,nt st):\n",
        "$(foreach name,$(NAMES),$(eval $(call rule,$(name))))\n",
    ],
)
def test_the_target_may_be_there(blank, text):
    assert has_lint(blank, text)


@pytest.mark.parametrize(
    "text",
    [
        ".PHONY: lint\n# lint:\nlint := 1\ntest: lint\n\techo lint: done\n",
        "include mk/b.mk\n-include .env $(OBJS:.o=.d)\n",
        "BIN = app\n$(BIN): main.o\n%.o: %.c\n$(OUT)/x:\nlint-%:\n",
        "ifeq ($(OS),a:b)\n$(error no)\nendif\nexport PATH := bin:$(PATH)\n",
    ],
)
def test_the_target_is_not_there(blank, text):
    assert not has_lint(blank, text)
