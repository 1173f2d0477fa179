"""Tests on held-out rows of which features and pairs matter, at a stated false discovery rate."""
