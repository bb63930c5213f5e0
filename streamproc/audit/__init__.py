"""Measures a feed: draws a sample of posts, has it judged blind, and gives intervals."""
