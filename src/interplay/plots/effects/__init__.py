"""Plots of curves and surfaces."""
