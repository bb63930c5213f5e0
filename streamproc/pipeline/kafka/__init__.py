"""Posts from Kafka and labels to Kafka, in transactions."""
