# A simulated six-axis arm with a wrist camera and nothing else, which circles the object. docs/simulators.md runs it.

/**/simulator:
  ros__parameters:
    object_frame: stand
    start_positions: [-0.27, -1.6, 1.5, -1.47, -1.57, 1.3]

/**/camera_control:
  ros__parameters:
    arm_controller: simulator/arm_controller
    lens: ""
    ask_permission: false
    free_motion: true
    stale_after_s: 20.0

/**/sampler:
  ros__parameters:
    object_frame: stand
    elevations_deg: [25.0, 45.0, 65.0]
    azimuth_deg: 0.0
    distance_m: 0.3
    empty_cell: ~/.turnsight/simulation/empty_six_axis
