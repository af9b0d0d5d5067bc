"""`serve`: a mirror under its original URLs."""
