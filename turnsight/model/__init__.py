"""What is learned, its file and its migrations."""
