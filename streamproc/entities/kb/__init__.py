"""Builds and reads a knowledge base."""
