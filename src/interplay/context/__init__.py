"""A model bound to its data, and a user's keywords resolved against it."""
