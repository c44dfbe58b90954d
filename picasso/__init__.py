"""Text-dependent speaker verification."""

from picasso.errors import PicassoError

__all__ = ["PicassoError"]
