"""Plots of the importance and interaction matrix."""
