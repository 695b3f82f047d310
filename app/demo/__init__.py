"""Model-written sample reviews, and their trip through the consumer."""
