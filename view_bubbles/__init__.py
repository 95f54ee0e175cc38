"""Peters' view bubbles: graphs of Gabor jets over the viewing sphere, and their lift to 3D."""
