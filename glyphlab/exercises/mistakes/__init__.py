"""Catalogues of wrong implementations that are too long for their chapter's module."""
