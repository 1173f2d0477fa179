"""Where a model's curves should not be trusted."""
