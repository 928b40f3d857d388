"""What the formats are written with: tables, numbers, JSON, and what a file holds."""
