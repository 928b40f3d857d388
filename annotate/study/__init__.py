"""A study: its records, the queries and edits on them, and merging. `store` is private to it."""
