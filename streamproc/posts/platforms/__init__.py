"""How each service writes its posts, one file a service."""
