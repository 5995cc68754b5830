"""The parts of run/halocline-plot. `command` reads the command line and calls the others."""
