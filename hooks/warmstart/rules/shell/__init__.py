"""Reading shell without running it. What is not understood is never held against it."""
