"""Each statistic, written once for both engines."""
