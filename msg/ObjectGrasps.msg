# One object that is in view or remembered.

string name
uint32 id
geometry_msgs/Pose pose
builtin_interfaces/Time seen   # the stamp of the last image that gave it a pose
float64 age_s                  # the time since then
Grasp[] grasps                 # best first. None while it is in doubt, or if all are blocked
