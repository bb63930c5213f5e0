"""Kafka's clients, with their settings, errors and transactions."""
