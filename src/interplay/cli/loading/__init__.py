"""From files and options to the models and rows that a command asks about."""
