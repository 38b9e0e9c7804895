"""Triggers: the part of a learning that can be checked at a tool call."""
