"""Turns Kafka's messages into posts."""
