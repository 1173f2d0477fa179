"""Plots that check a model, its data or its explanations."""
