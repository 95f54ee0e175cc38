"""What a user would build instead, on OpenCV and scikit-learn. They are plain assemblies, and not tuned."""

from peers.line2d import Line2d
from peers.sift import Sift
from peers.whole_pictures import Eigenspace, Exhaustive, Histogram

PEERS = {"eigenspace": Eigenspace, "exhaustive": Exhaustive, "histogram": Histogram, "line2d": Line2d, "sift": Sift}
