"""The Label tab: placing points, blind or assisted."""
