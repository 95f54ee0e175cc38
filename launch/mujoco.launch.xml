<!-- The cell, with MuJoCo in place of all its hardware. -->
<launch>
  <arg name="namespace" default="/" description="The nodes' namespace"/>
  <arg name="models" default="~/.turnsight/models" description="The folder of model files"/>
  <arg name="engine" default="mujoco" description="mujoco or gazebo"/>
  <arg name="rate_hz" default="30.0" description="Frames for each simulated second"/>
  <arg name="time_factor" default="1.0" description="Simulated seconds for each real one, at most"/>
  <arg name="urdf" default="" description="The cell's description. Empty: the shipped one"/>
  <arg name="believed_urdf" default="" description="What the nodes are told instead, such as a calibration's"/>
  <arg name="lens" default="$(find-pkg-share turnsight)/config/lens" description="A zoom's folder, or one file"/>
  <arg name="cell_params" default="$(find-pkg-share turnsight)/config/simulation.yaml" description="The parameters"/>

  <node pkg="turnsight" exec="simulator" name="simulator" namespace="$(var namespace)" output="screen">
    <param name="engine" value="$(var engine)" type="str"/>
    <param name="rate_hz" value="$(var rate_hz)"/>
    <param name="time_factor" value="$(var time_factor)"/>
    <param name="urdf" value="$(var urdf)" type="str"/>
    <param name="believed_urdf" value="$(var believed_urdf)" type="str"/>
    <param name="lens" value="$(var lens)" type="str"/>
    <param from="$(var cell_params)"/>
  </node>
  <include file="$(find-pkg-share turnsight)/launch/cell.launch.xml">
    <arg name="namespace" value="$(var namespace)"/>
    <arg name="models" value="$(var models)"/>
    <arg name="lens" value="$(var lens)"/>
    <arg name="empty_cell" value="~/.turnsight/simulation/empty_cell_$(var engine)"/>
    <arg name="urdf" value=""/>
    <arg name="use_sim_time" value="true"/>
    <arg name="cell_params" value="$(var cell_params)"/>
  </include>
</launch>
