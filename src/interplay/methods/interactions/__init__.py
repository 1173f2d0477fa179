"""Friedman and Popescu's (2008) H statistics."""
