<?xml version="1.0"?>
<!-- A six-axis arm of a UR5e's dimensions with a wrist camera, and no head, zoom or turntable. -->
<robot name="six_axis">
  <material name="steel"><color rgba="0.7 0.72 0.75 1"/></material>
  <link name="world"/>
  <link name="table_top"/>
  <joint name="table_joint" type="fixed">
    <parent link="world"/><child link="table_top"/><origin xyz="0.5 0 0" rpy="0 0 0"/>
  </joint>
  <!-- The object stands here, on a mat. -->
  <link name="stand"/>
  <joint name="stand_joint" type="fixed">
    <parent link="world"/><child link="stand"/><origin xyz="0.5 0 0.001" rpy="0 0 0"/>
  </joint>
  <link name="bench"/>
  <joint name="bench_joint" type="fixed">
    <parent link="world"/><child link="bench"/><origin xyz="0.45 -0.4 0" rpy="0 0 0"/>
  </joint>
  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.05" rpy="0 0 0"/><geometry><cylinder radius="0.075" length="0.1"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="base_joint" type="fixed">
    <parent link="world"/><child link="base_link"/><origin xyz="0 0 0" rpy="0 0 0"/>
  </joint>
  <link name="shoulder_link">
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.06" length="0.13"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link"/><child link="shoulder_link"/><origin xyz="0 0 0.1625" rpy="0 0 3.1415926536"/>
    <axis xyz="0 0 1"/><limit lower="-6.28" upper="6.28" velocity="3.14" effort="150"/>
  </joint>
  <link name="upper_arm_link">
    <visual>
      <origin xyz="-0.2125 0 0.138" rpy="0 1.5708 0"/><geometry><cylinder radius="0.05" length="0.425"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder_link"/><child link="upper_arm_link"/><origin xyz="0 0 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.28" upper="6.28" velocity="3.14" effort="150"/>
  </joint>
  <link name="forearm_link">
    <visual>
      <origin xyz="-0.196 0 0.007" rpy="0 1.5708 0"/><geometry><cylinder radius="0.04" length="0.39"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm_link"/><child link="forearm_link"/><origin xyz="-0.425 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.14" upper="3.14" velocity="3.14" effort="150"/>
  </joint>
  <link name="wrist_1_link">
    <visual>
      <origin xyz="0 0 -0.04" rpy="0 0 0"/><geometry><cylinder radius="0.038" length="0.12"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm_link"/><child link="wrist_1_link"/><origin xyz="-0.3922 0 0.1333" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.28" upper="6.28" velocity="3.14" effort="150"/>
  </joint>
  <link name="wrist_2_link">
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.038" length="0.12"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1_link"/><child link="wrist_2_link"/><origin xyz="0 -0.0997 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.28" upper="6.28" velocity="3.14" effort="150"/>
  </joint>
  <link name="tool0">
    <visual>
      <origin xyz="0 0 -0.03" rpy="0 0 0"/><geometry><cylinder radius="0.035" length="0.06"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2_link"/><child link="tool0"/><origin xyz="0 0.0996 0" rpy="-1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.28" upper="6.28" velocity="3.14" effort="150"/>
  </joint>
  <link name="camera_optical_frame"/>
  <joint name="camera_joint" type="fixed">
    <parent link="tool0"/><child link="camera_optical_frame"/><origin xyz="0 -0.05 0.03" rpy="0 0 0"/>
  </joint>
</robot>
