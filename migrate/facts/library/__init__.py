"""What torch, NumPy and Python itself returned in the old releases, as far as the codemods need it."""
