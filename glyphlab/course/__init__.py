"""Builds the notebooks from their masters, and copies the labs to a work folder."""
