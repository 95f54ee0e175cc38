# One object that is in view or remembered.

string name
uint32 id
geometry_msgs/Pose pose
float64 age_s    # since it last had a pose
Grasp[] grasps   # best first. None while it is in doubt, or if all are blocked
