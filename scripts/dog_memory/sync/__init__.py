"""Carries the memory between the user's machines through a git repository of theirs."""
