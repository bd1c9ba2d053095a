"""The machinery that the old rules are written with. Importing it needs torch and the settings."""
