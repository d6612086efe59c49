"""The packaged styles and scripts. This file only makes them installable."""
