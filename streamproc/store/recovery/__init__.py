"""Brings Redis up to date after an upgrade, a restore or a loss."""
