"""Gives senses names that people can read."""
