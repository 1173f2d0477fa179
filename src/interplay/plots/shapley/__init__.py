"""Plots of Shapley values."""
