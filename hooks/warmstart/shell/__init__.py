"""Read shell scripts and Makefiles without running them."""
