"""The page that `--report` writes: one file that works offline. `page` is the way in."""
