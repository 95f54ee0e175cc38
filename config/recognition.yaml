# Copy this file, change it, and launch with params:=YOUR_COPY. docs/parameters.md describes every parameter.
# These values are the defaults. One that is set here outranks a launch argument of the same name.

/**/recognizer:
  ros__parameters:
    # Each narrower range makes the scan faster, and so finds a new object sooner.
    min_distance_m: 0.15
    max_distance_m: 3.0
    min_size_px: 32.0
    max_roll_deg: 180.0
    threads: 1

/**/pose:
  ros__parameters:
    publish_tf: true
    tf_timeout_s: 0.2
    threads: 1

/**/learner:
  ros__parameters:
    min_found_share: 0.6
    threads: 1

/**/player:
  ros__parameters:
    frame_id: camera_optical_frame
    lockstep: false
