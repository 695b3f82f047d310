"""Kafka: fetching, delivery, health and metrics."""
