"""What a caller can do. The routes and the console are two thin ways in to these."""
