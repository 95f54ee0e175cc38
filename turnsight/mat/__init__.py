"""The printed mat, which gives the calibration and the poses of pictures from any camera."""
