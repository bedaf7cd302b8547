"""Running a project as a newcomer would: without what its author has set up by hand."""
