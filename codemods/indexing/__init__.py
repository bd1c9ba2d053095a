"""Subscripts and assignment through them."""
