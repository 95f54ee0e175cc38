# One way to take an object. The origin is midway between the pads, z is the approach, and the fingers close along y.

geometry_msgs/Pose pose
geometry_msgs/Pose pre_grasp   # where the straight approach begins
float64 opening_m              # the gap to approach with
float64 width_m                # the gap when the pads touch
float64 score                  # from 0 to 1
