"""Entries on disk, and the one `Memory` through which they are read."""
