"""Check the logbook and the project, and report each problem as a finding."""
