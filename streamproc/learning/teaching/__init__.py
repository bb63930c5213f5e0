"""Applies descriptions, answers and pins to the senses that were found."""
