"""One module for each method: its assumptions, share of δ, bound, wording and advice."""
