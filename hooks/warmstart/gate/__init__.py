"""Judge a pull request: its handoff, its exemptions and the decisions on its files."""
