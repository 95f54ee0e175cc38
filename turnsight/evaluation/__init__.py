"""Measuring models against recordings, the pages that show the results, and the papers' experiments."""
