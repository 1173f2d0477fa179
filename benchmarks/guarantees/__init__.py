"""Simulations of the error rates that interplay states. Each method's module has a generator `table(n_runs)`."""
