"""Simpler things that stand in for a model."""
