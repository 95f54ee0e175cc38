<?xml version="1.0"?>
<!-- The simulated cell. The table's top is z = 0. The arm has the lengths and limits of a Stäubli RX-90B, with zero
     straight up. Its speed limits and all shapes are round figures. -->
<robot name="cell">
  <material name="paint"><color rgba="0.95 0.62 0.1 1"/></material>
  <material name="steel"><color rgba="0.6 0.62 0.65 1"/></material>
  <material name="black"><color rgba="0.13 0.13 0.14 1"/></material>
  <material name="wall"><color rgba="0.72 0.74 0.7 1"/></material>
  <material name="blue"><color rgba="0.2 0.35 0.6 1"/></material>
  <material name="card"><color rgba="0.68 0.53 0.35 1"/></material>

  <!-- The table, and what always stands on it. The simulators lay pictures on table_top and turntable. -->
  <link name="world"/>
  <link name="table_top">
    <visual>
      <origin xyz="0 0 -0.022"/><geometry><box size="1.9 2.4 0.04"/></geometry><material name="card"/>
    </visual>
  </link>
  <joint name="table_joint" type="fixed">
    <parent link="world"/><child link="table_top"/><origin xyz="0.5 0 0"/>
  </joint>
  <link name="clutter">
    <visual>
      <origin xyz="0.5 1.2 0.3"/><geometry><box size="1.9 0.02 0.6"/></geometry><material name="wall"/>
    </visual>
    <visual>
      <origin xyz="0.44 0.9 0.1" rpy="0 0 0.4"/><geometry><box size="0.16 0.12 0.2"/></geometry><material name="card"/>
    </visual>
    <visual>
      <origin xyz="0.68 0.82 0.045" rpy="0 0 -0.3"/><geometry><box size="0.2 0.14 0.09"/></geometry><material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0.58 1.02 0.12"/><geometry><cylinder radius="0.035" length="0.24"/></geometry><material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0.35 -0.98 0.05" rpy="0 0 0.2"/><geometry><box size="0.3 0.2 0.1"/></geometry><material name="blue"/>
    </visual>
  </link>
  <joint name="clutter_joint" type="fixed">
    <parent link="world"/><child link="clutter"/><origin xyz="0 0 0"/>
  </joint>
  <!-- The middle of the place where objects are scattered. -->
  <link name="bench"/>
  <joint name="bench_joint" type="fixed">
    <parent link="world"/><child link="bench"/><origin xyz="0.55 -0.38 0"/>
  </joint>

  <!-- The turntable. Its frame lies in its top, and turns with it. -->
  <link name="turntable_base">
    <visual>
      <origin xyz="0 0 0.03"/><geometry><box size="0.16 0.16 0.06"/></geometry><material name="black"/>
    </visual>
  </link>
  <joint name="turntable_mount" type="fixed">
    <parent link="world"/><child link="turntable_base"/><origin xyz="0.55 0.48 0"/>
  </joint>
  <link name="turntable">
    <visual>
      <origin xyz="0 0 -0.011"/><geometry><cylinder radius="0.13" length="0.018"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="turntable_joint" type="continuous">
    <parent link="turntable_base"/><child link="turntable"/><origin xyz="0 0 0.08"/>
    <axis xyz="0 0 1"/><limit velocity="4" effort="1000"/>
  </joint>

  <!-- The arm -->
  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.14"/><geometry><cylinder radius="0.12" length="0.28"/></geometry><material name="paint"/>
    </visual>
  </link>
  <joint name="base_joint" type="fixed">
    <parent link="world"/><child link="base_link"/><origin xyz="0 0 0"/>
  </joint>
  <link name="link_1">
    <visual>
      <origin xyz="0 0 -0.07"/><geometry><cylinder radius="0.1" length="0.14"/></geometry><material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.1" length="0.22"/></geometry><material name="paint"/>
    </visual>
  </link>
  <joint name="joint_1" type="revolute">
    <parent link="base_link"/><child link="link_1"/><origin xyz="0 0 0.42"/>
    <axis xyz="0 0 1"/><limit lower="-2.7925" upper="2.7925" velocity="4" effort="1000"/>
  </joint>
  <link name="link_2">
    <visual>
      <origin xyz="0 0.15 0.225"/><geometry><box size="0.13 0.08 0.45"/></geometry><material name="paint"/>
    </visual>
  </link>
  <joint name="joint_2" type="revolute">
    <parent link="link_1"/><child link="link_2"/><origin xyz="0 0 0"/>
    <axis xyz="0 1 0"/><limit lower="-2.3998" upper="2.3998" velocity="3.5" effort="1000"/>
  </joint>
  <link name="link_3">
    <visual>
      <origin xyz="0 0.06 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.075" length="0.26"/></geometry><material name="paint"/>
    </visual>
  </link>
  <joint name="joint_3" type="revolute">
    <parent link="link_2"/><child link="link_3"/><origin xyz="0 0 0.45"/>
    <axis xyz="0 1 0"/><limit lower="-2.4871" upper="2.4871" velocity="5" effort="1000"/>
  </joint>
  <link name="link_4">
    <visual>
      <origin xyz="0 0 0.21"/><geometry><cylinder radius="0.055" length="0.42"/></geometry><material name="paint"/>
    </visual>
  </link>
  <joint name="joint_4" type="revolute">
    <parent link="link_3"/><child link="link_4"/><origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-4.7124" upper="4.7124" velocity="7" effort="1000"/>
  </joint>
  <link name="link_5">
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.05" length="0.1"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="joint_5" type="revolute">
    <parent link="link_4"/><child link="link_5"/><origin xyz="0 0 0.45"/>
    <axis xyz="0 1 0"/><limit lower="-1.8326" upper="2.0944" velocity="5.5" effort="1000"/>
  </joint>
  <link name="tool0">
    <visual>
      <origin xyz="0 0 -0.025"/><geometry><cylinder radius="0.032" length="0.05"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="joint_6" type="revolute">
    <parent link="link_5"/><child link="tool0"/><origin xyz="0 0 0.085"/>
    <axis xyz="0 0 1"/><limit lower="-4.7124" upper="4.7124" velocity="10" effort="1000"/>
  </joint>

  <!-- A parallel-jaw gripper with a stroke of 85 mm. tool_point lies between its pads. -->
  <link name="gripper">
    <visual>
      <origin xyz="0 0 0.055"/><geometry><box size="0.075 0.13 0.09"/></geometry><material name="black"/>
    </visual>
  </link>
  <joint name="gripper_mount" type="fixed"><parent link="tool0"/><child link="gripper"/></joint>
  <link name="left_finger">
    <visual>
      <origin xyz="0 0.006 0.135"/><geometry><box size="0.022 0.012 0.07"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="left_finger_joint" type="prismatic">
    <parent link="gripper"/><child link="left_finger"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="0.0425" velocity="0.05" effort="40"/>
  </joint>
  <link name="right_finger">
    <visual>
      <origin xyz="0 -0.006 0.135"/><geometry><box size="0.022 0.012 0.07"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="right_finger_joint" type="prismatic">
    <parent link="gripper"/><child link="right_finger"/>
    <axis xyz="0 -1 0"/><limit lower="0" upper="0.0425" velocity="0.05" effort="40"/>
  </joint>
  <link name="tool_point"/>
  <joint name="tool_point_joint" type="fixed">
    <parent link="gripper"/><child link="tool_point"/><origin xyz="0 0 0.16"/>
  </joint>

  <!-- The pan-tilt head hangs beside the flange. At zero it looks straight away from it. -->
  <link name="head_base">
    <visual>
      <origin xyz="-0.06 0 0.005"/><geometry><box size="0.17 0.05 0.01"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="head_mount" type="fixed">
    <parent link="tool0"/><child link="head_base"/><origin xyz="-0.13 0 0" rpy="0 0 3.1415926536"/>
  </joint>
  <link name="pan_link">
    <visual>
      <origin xyz="0 0 0.02"/><geometry><cylinder radius="0.022" length="0.02"/></geometry><material name="black"/>
    </visual>
  </link>
  <joint name="pan_joint" type="revolute">
    <parent link="head_base"/><child link="pan_link"/><origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-1.7453" upper="1.7453" velocity="5" effort="1000"/>
  </joint>
  <link name="camera_link">
    <visual>
      <origin xyz="0 0 0"/><geometry><box size="0.06 0.04 0.04"/></geometry><material name="black"/>
    </visual>
  </link>
  <joint name="tilt_joint" type="revolute">
    <parent link="pan_link"/><child link="camera_link"/><origin xyz="0 0 0.055"/>
    <axis xyz="0 -1 0"/><limit lower="-0.3491" upper="2.6180" velocity="5" effort="1000"/>
  </joint>
  <!-- The zoom's position is the focal length. -->
  <link name="lens_link">
    <visual>
      <origin xyz="0 0 0" rpy="0 1.5708 0"/><geometry><cylinder radius="0.016" length="0.03"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="zoom_joint" type="prismatic">
    <parent link="camera_link"/><child link="lens_link"/><origin xyz="0.015 0 0"/>
    <axis xyz="1 0 0"/><limit lower="0.006" upper="0.018" velocity="0.05" effort="1000"/>
  </joint>
  <link name="camera_optical_frame"/>
  <joint name="camera_optical_joint" type="fixed">
    <parent link="camera_link"/><child link="camera_optical_frame"/><origin xyz="0.05 0 0" rpy="1.5707963268 0 1.5707963268"/>
  </joint>
</robot>
