"""What `status`, the metrics and the dashboard read about a live system."""
