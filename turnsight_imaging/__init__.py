"""What both methods need: cameras, views, rigid geometry, warps, Gabor filters, segmentation."""
