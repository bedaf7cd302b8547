"""Proving the bootstrap contract by running what is committed."""
