"""Variables, gradients and custom functions."""
