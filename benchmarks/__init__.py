"""Speed beside the peers, measured in one run with equal threads."""
