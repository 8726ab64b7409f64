"""For instructors: collect, run, mark and export. Students need none of this."""
