"""Tables, JSON and lines, whichever service their posts came from."""
