"""Plumbing for the process itself: workers, the garbage collector and the progress line."""
