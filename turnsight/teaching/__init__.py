"""From views of an object to its model."""
