# The motions, in an object's own frame, that leave it looking the same.

geometry_msgs/Transform[] discrete   # without the identity: pose * transform looks like pose
geometry_msgs/Vector3[] axes         # unit vectors, about which any turn looks the same
geometry_msgs/Point centre           # a point on all of those axes
