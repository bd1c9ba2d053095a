"""Masks, which were bytes and are bools."""
