"""From a model's raw scores to the numbers that are explained."""
