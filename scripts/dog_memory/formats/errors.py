"""Kept until kb/ imports from `reader`."""

from dog_memory.formats.reader import Unreadable

__all__ = ["Unreadable"]
