"""Kept until kb/ imports from `reader`."""

from dog_memory.formats.reader import kind_of, why_unsupported

__all__ = ["kind_of", "why_unsupported"]
