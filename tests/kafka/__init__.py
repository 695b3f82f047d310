"""Apache Kafka for the tests, and the independent client that audits the consumer."""
