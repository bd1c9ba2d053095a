"""Show a migration: to people as text or a diff, and to programs as JSON, SARIF or annotations."""
