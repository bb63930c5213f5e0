"""Finds the topics in a sample, and groups them into senses."""
