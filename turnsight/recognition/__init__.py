"""From a frame to detections: propose, refine, verify."""
