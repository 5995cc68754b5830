"""The parts of run/halocline-import. `command` reads the options, and `ocean` calls the others."""


class BadInput(Exception):
    """An option or a source is refused. The message names the cause and the cure."""
