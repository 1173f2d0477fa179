"""How far predictions are from y: our own losses, the user's functions and scorers, and measures of fit."""
