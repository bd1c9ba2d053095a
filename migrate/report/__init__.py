"""Show a migration as text, as a diff or as JSON."""
