"""Clients of outside services: live feeds, autocomplete, the teacher and downloads."""
