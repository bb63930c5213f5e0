"""What a user has said about a term: the record, the edits that change it, and its file."""
