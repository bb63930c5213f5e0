"""Requests to take in a term's past, and how far each has come."""
