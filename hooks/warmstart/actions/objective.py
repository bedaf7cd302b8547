"""The objective as one sentence: a deliverable, a ticket or plan, and an exit condition."""

EXIT = " Exit: "
SENTENCE_ENDS = (".", "!", "?", "…", "。", "！", "？")


def compose(old: str, goal: str = "", ref: str = "", exit: str = "") -> str:
    """The objective `old`, with the given parts replaced. A new goal starts afresh."""
    old_goal, _, old_exit = old.partition(EXIT)
    if not goal or goal.rstrip(".") == old_goal.rstrip("."):
        goal, exit = old_goal, exit or old_exit
    elif ref or exit:
        goal, _, own_exit = goal.partition(EXIT)
        exit = exit or own_exit
    if ref and f"({ref})" not in goal:
        goal = f"{goal.removesuffix('.')} ({ref})"
    if not exit:
        return goal
    return f"{goal if goal.endswith(SENTENCE_ENDS) else goal + '.'}{EXIT}{exit}"
