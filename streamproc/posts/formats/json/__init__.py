"""JSON, in any layout and from any service."""
