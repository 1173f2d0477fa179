"""The pieces that plots are built from."""
