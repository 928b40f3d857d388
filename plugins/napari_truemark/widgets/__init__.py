"""The controls and tables that panels are made of."""
