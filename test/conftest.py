import os

from huggingface_hub.constants import HF_HUB_CACHE

# Some tests give their processes a home of their own, and those still need the downloaded weights.
os.environ["HF_HUB_CACHE"] = HF_HUB_CACHE
