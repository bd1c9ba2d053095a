"""A command from start to end: trace, plan, try the result, write, undo."""
