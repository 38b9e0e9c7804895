"""Turning one file of a knowledge base into text."""
