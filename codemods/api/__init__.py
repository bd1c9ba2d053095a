"""Names and signatures that were removed or changed."""
