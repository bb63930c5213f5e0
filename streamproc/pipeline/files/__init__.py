"""Labelling files: one pass to learn, if need be, and one to label."""
