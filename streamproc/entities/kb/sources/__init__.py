"""Readers that turn dumps and tables into facts."""
