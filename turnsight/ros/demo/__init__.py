"""`turnsight demo`: the whole cell on a simulator, scored against the simulator's truth."""
