"""The model that the command line fits when it is given none."""
