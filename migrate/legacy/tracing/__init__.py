"""Records what each site saw. None of it changes a result."""
