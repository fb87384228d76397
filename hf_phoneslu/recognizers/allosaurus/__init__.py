"""Allosaurus, the paper's recogniser."""
