"""Goes through past input again, for a new term, a changed spelling or `relabel`."""
