"""Plots of rules and of single trees."""
