"""What is known of a project as a whole: its settings, its release, and what `apply` keeps in it."""
