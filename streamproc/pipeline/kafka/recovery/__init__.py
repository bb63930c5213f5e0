"""What Kafka keeps so that Redis can be rebuilt."""
