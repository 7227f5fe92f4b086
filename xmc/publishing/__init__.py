"""Putting a built data set on the Hugging Face Hub, in one commit."""

from xmc.publishing.upload import Publication, publish

__all__ = ["Publication", "publish"]
