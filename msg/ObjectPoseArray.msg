# The objects in one image. It is sent even if there are none.

std_msgs/Header header   # the image's stamp, and the frame that the poses are in
ObjectPose[] objects
Recognition[] withheld   # seen, but with no pose: each gives its reason
