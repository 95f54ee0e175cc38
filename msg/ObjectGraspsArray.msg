std_msgs/Header header   # the latest image's stamp, and the fixed frame
ObjectGrasps[] objects
