"""Integer arithmetic, and the dtypes of new tensors."""
