<!-- A real cell, whose drivers are running already. Nothing moves until allow_motion is called. -->
<launch>
  <arg name="namespace" default="/" description="The nodes' namespace"/>
  <arg name="image" default="camera/image_raw" description="The camera's Image or CompressedImage topic"/>
  <arg name="camera_info" default="camera/camera_info" description="Its CameraInfo topic. With a zoom, an unused one"/>
  <arg name="models" default="~/.turnsight/models" description="The folder of model files"/>
  <arg name="target_frame" default="base_link" description="The frame of the poses. Empty: the camera's"/>
  <arg name="lens" default="" description="A zoom's folder of calibrations"/>
  <arg name="urdf" default="" description="A calibration's cell.urdf, to publish in place of your description"/>
  <arg name="empty_cell" default="~/.turnsight/empty_cell" description="The folder for the empty cell's pictures"/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock"/>
  <arg name="cell_params" default="$(find-pkg-share turnsight)/config/cell.yaml" description="The cell's parameters"/>
  <arg name="params" default="$(find-pkg-share turnsight)/config/recognition.yaml" description="Those of recognition"/>

  <group unless="$(equals /$(var urdf) /)">
    <node pkg="robot_state_publisher" exec="robot_state_publisher" namespace="$(var namespace)" output="screen">
      <param name="use_sim_time" value="$(var use_sim_time)"/>
      <param name="robot_description" value="$(file-content $(var urdf))" type="str"/>
    </node>
  </group>
  <node pkg="turnsight" exec="camera_control" name="camera_control" namespace="$(var namespace)" output="screen">
    <remap from="camera/image_raw" to="$(var image)"/>
    <remap from="camera/camera_info" to="$(var camera_info)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="lens" value="$(var lens)" type="str"/>
    <param from="$(var cell_params)"/>
  </node>
  <node pkg="turnsight" exec="sampler" name="sampler" namespace="$(var namespace)" output="screen">
    <remap from="camera/image_raw" to="$(var image)"/>
    <remap from="camera/camera_info" to="$(var camera_info)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="empty_cell" value="$(var empty_cell)" type="str"/>
    <param from="$(var cell_params)"/>
  </node>
  <node pkg="turnsight" exec="calibrator" name="calibrator" namespace="$(var namespace)" output="screen">
    <remap from="camera/image_raw" to="$(var image)"/>
    <remap from="camera/camera_info" to="$(var camera_info)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param from="$(var cell_params)"/>
  </node>
  <node pkg="turnsight" exec="grasp" name="grasp" namespace="$(var namespace)" output="screen">
    <remap from="camera/image_raw" to="$(var image)"/>
    <remap from="camera/camera_info" to="$(var camera_info)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="models" value="$(var models)" type="str"/>
    <param from="$(var cell_params)"/>
  </node>
  <include file="$(find-pkg-share turnsight)/launch/recognition.launch.xml">
    <arg name="namespace" value="$(var namespace)"/>
    <arg name="image" value="$(var image)"/>
    <arg name="camera_info" value="$(var camera_info)"/>
    <arg name="models" value="$(var models)"/>
    <arg name="target_frame" value="$(var target_frame)"/>
    <arg name="use_sim_time" value="$(var use_sim_time)"/>
    <arg name="params" value="$(var params)"/>
  </include>
</launch>
