"""The packaged templates. This file only makes them installable."""
