"""Pictures of results. Nothing here calls a model."""
