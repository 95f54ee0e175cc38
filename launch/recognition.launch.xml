<!-- Recognition, poses and the learner, for a camera that is running already. It moves nothing. -->
<launch>
  <arg name="namespace" default="/" description="The nodes' namespace"/>
  <arg name="image" default="camera/image_raw" description="The camera's Image or CompressedImage topic"/>
  <arg name="camera_info" default="camera/camera_info" description="The camera's CameraInfo topic"/>
  <arg name="models" default="~/.turnsight/models" description="The folder of model files"/>
  <arg name="target_frame" default="" description="The frame of the poses. Empty: the camera's"/>
  <arg name="quick" default="false" description="Leave out the dense search, for textured objects at high rates"/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock"/>
  <arg name="params" default="$(find-pkg-share turnsight)/config/recognition.yaml" description="The parameter file"/>

  <node pkg="turnsight" exec="recognizer" name="recognizer" namespace="$(var namespace)" output="screen">
    <remap from="camera/image_raw" to="$(var image)"/>
    <remap from="camera/camera_info" to="$(var camera_info)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="models" value="$(var models)" type="str"/>
    <param name="quick" value="$(var quick)"/>
    <param from="$(var params)"/>
  </node>
  <node pkg="turnsight" exec="pose" name="pose" namespace="$(var namespace)" output="screen">
    <remap from="camera/image_raw" to="$(var image)"/>
    <remap from="camera/camera_info" to="$(var camera_info)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="models" value="$(var models)" type="str"/>
    <param name="target_frame" value="$(var target_frame)" type="str"/>
    <param from="$(var params)"/>
  </node>
  <node pkg="turnsight" exec="learner" name="learner" namespace="$(var namespace)" output="screen">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="models" value="$(var models)" type="str"/>
    <param from="$(var params)"/>
  </node>
</launch>
