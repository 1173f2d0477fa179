"""Interventional Shapley values: exact from trees or by enumeration, else sampled."""
