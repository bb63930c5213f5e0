"""Keeps the archive up to date, away from the workers."""
