"""The part of the harness that runs inside the user's program.

It is copied beside each run and loaded through `sitecustomize`, so an old installation needs nothing added.
It must run on Python 2.7 and 3.5+ with torch 0.3+, and may import only itself, torch, NumPy and the standard
library. `hazards`, `uninitialised` and the simulated GPU are loaded on today's torch only.
"""
