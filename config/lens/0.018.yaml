# The simulated zoom lens at a focal length of 18 mm, before 10 µm pixels.
image_width: 640
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [1800, 0, 319.5, 0, 1800, 239.5, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
