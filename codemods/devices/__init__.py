"""Code that takes a GPU for granted."""
