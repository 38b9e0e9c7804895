"""Learns folders of notes into core memories, summaries and a full-text index."""
