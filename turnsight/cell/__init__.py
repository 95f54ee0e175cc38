"""What the cell's nodes compute: kinematics, aiming, safe paths, zoom and sampling plans. Nothing here imports ROS."""
