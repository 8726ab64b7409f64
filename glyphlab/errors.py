"""The error that the command line reports without a traceback."""


class InputError(ValueError):
    """Something that the user can mend: a file, an option or the set-up."""
