# One tracked object.

string name
uint32 id               # the same for one object from frame to frame
string child_frame_id   # its frame in TF
float64 score           # from 0 to 1

geometry_msgs/PoseWithCovariance pose
Symmetries symmetries
