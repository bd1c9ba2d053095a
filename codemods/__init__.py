"""The codemods: one file per kind of change, in folders by area."""
