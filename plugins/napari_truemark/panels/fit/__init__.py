"""The Fit tab: training a model and watching the fitters."""
