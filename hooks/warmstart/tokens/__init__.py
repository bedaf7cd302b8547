"""Count tokens exactly, with a vocabulary that ships in the package."""
