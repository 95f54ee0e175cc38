# All that was found in one image, best first. It is sent even if that is nothing.

std_msgs/Header header   # the image's
Recognition[] recognitions
