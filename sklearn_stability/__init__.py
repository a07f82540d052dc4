"""Proven bounds on a model's future error when the rows are a dependent time series."""
