"""The user's table, its columns, weights and grids."""
