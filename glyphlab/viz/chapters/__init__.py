"""One module a chapter, with its own figures and its interactive."""
