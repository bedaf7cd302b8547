"""Run the project's tests, and record which code they ran on."""
