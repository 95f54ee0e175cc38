<!-- The cell, with a headless Gazebo in place of all its hardware. It takes mujoco.launch.xml's arguments too. -->
<launch>
  <arg name="rate_hz" default="10.0" description="Frames for each simulated second"/>

  <include file="$(find-pkg-share turnsight)/launch/mujoco.launch.xml">
    <arg name="engine" value="gazebo"/>
    <arg name="rate_hz" value="$(var rate_hz)"/>
  </include>
</launch>
