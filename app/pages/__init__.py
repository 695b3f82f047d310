"""What people look at: the terminal views and every HTML page."""
