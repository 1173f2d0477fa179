"""Every kind of importance."""
