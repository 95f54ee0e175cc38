# A real cell. Copy this file, name the controllers of the parts that you have, and launch with
# cell_params:=YOUR_COPY. docs/cell.md explains it, and docs/parameters.md describes every parameter.
# These values are the defaults, under which nothing can move.

/**/camera_control:
  ros__parameters:
    camera_frame: camera_optical_frame
    object_frame: turntable
    arm_controller: ""  # such as scaled_joint_trajectory_controller
    head_controller: ""
    turntable_controller: ""
    zoom_controller: ""
    ask_permission: true
    free_motion: false
    speed: 0.1
    max_speed_m_s: 0.1

/**/sampler:
  ros__parameters:
    object_frame: turntable
    turns: 18
    settle_s: 0.3
    plain_backdrop: false
    passive: false

/**/calibrator:
  ros__parameters:
    camera_frame: camera_optical_frame
    object_frame: turntable

/**/grasp:
  ros__parameters:
    fixed_frame: base_link
    table_frame: ""
    # A Robotiq 2F-85
    stroke_m: 0.085
    pad_width_m: 0.022
    pad_length_m: 0.02
    finger_thickness_m: 0.012
    finger_length_m: 0.06
    palm_width_m: 0.13
    palm_thickness_m: 0.075
