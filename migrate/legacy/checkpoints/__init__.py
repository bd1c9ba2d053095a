"""Read what old torch saved, for `run` and for `convert`. Importing these modules changes nothing in torch."""
