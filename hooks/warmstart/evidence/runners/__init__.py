"""One reader for the output of each test runner."""
