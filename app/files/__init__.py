"""Review files: the one reader, and the writers of scored files."""
