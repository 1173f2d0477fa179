"""See what a fitted tabular model has learned."""
