"""Every kind of importance, and the selection of features by it."""
