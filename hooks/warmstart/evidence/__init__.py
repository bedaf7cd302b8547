"""Running the project, and recording what was tested."""
