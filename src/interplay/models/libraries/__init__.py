"""One package for each model library. It holds the adapter and the `LIBRARY` that the registry lists."""
