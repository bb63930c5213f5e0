"""Moves posts through labelling: a file's, or a stream's in the Faust app."""
