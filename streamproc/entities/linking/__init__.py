"""Finds mentions and links them to entities."""
