"""One module a chapter, named after its notebook. Each lists its `EXERCISES` in order."""
