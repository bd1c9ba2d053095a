"""What changed in Python itself."""
