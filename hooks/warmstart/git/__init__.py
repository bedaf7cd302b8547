"""Questions for git, asked in ways that no user setting can change."""
