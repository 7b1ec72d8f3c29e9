"""What no table may exceed."""

LARGEST_VALUE = 1e148
"""Sums of squared differences of values up to this stay finite in the largest table."""

LEAST_LARGEST_VALUE = 1e-140
"""In a table with no value above this, squared differences underflow."""

MAX_COLUMNS = 1_000_000
MAX_ROWS = 1_000_000_000
"""A tree's nodes, twice the rows, are numbered in 32 bits."""

MAX_CELLS = 2_000_000_000
"""The default of the setting."""
