"""The Study tab: making, opening, merging and importing."""
