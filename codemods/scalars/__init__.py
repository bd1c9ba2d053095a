"""Numbers and one-element tensors that are 0-dim tensors today."""
