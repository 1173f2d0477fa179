"""`Table` and `Column` for each container library."""
