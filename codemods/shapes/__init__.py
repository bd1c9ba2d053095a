"""Shapes, layouts and empty tensors."""
