# One object found in one image.

string name
float64 score           # the chance that it is right, from 0 to 1

# x, y, width and height of the box around the whole object, hidden parts included and not clipped to the
# image. x and y are its first pixel, and width and height count pixels.
float64[4] box

float64 azimuth_deg     # the direction from the object to the camera, from x towards y
float64 elevation_deg   # that direction's angle above the object's xy plane
float64 roll_deg        # the object's clockwise turn in the image, from where its z axis points up

bool has_pose
geometry_msgs/PoseWithCovariance pose   # in the image's optical frame, if has_pose
string no_pose_reason                   # otherwise, why not
