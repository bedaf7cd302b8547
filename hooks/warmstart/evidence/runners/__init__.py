"""Parse the output of each supported test runner."""
