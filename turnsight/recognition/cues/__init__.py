"""Cues. Each compares models at poses with one frame, and gives a pull on the poses, evidence, or both."""
