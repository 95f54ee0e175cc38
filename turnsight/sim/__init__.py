"""The simulated cell, and the renderer that also draws meshes for teaching. Nothing here imports ROS."""
