"""Frozen results: arrays and labels, never a model."""
