"""Sends posts to the input topic."""
