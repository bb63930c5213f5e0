"""What is counted of a term's stream: its words, and its labels over time."""
