"""What changed in the libraries beside torch, and in the files that old projects load."""
