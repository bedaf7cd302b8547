"""Run git, in ways that users' git settings cannot affect."""
