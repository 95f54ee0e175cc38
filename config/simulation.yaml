# The cell's nodes on a simulator. These controllers exist only there, so this file can't move a real robot.

/**/camera_control:
  ros__parameters:
    arm_controller: simulator/arm_controller
    head_controller: simulator/head_controller
    turntable_controller: simulator/turntable_controller
    zoom_controller: simulator/zoom_controller
    ask_permission: false
    free_motion: true
    waypoints: ~/.turnsight/simulation/waypoints.yaml
    stale_after_s: 20.0  # a simulator pauses while it loads objects

/**/sampler:
  ros__parameters:
    patience_s: 30.0

/**/simulator:
  ros__parameters:
    bench: [carton, duck, bracket, tin]

/**/grasp:
  ros__parameters:
    table_frame: bench
