"""What crosses a boundary: reviews, results, events and the bundle manifest. No I/O."""
