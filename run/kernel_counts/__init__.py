"""The parts of run/kernel-counts. Each module imports only from those above it.

tools       finds and runs other programs
sass        parses NVIDIA's machine code
objects     reads kernels and their resources from CUDA and HIP object files
lanes       the values of a warp's 32 lanes, known or not
operands    turns an operand's text into a function that reads it
integers    what integer and predicate instructions compute within a lane
reals       the same for floating-point instructions
memory      loads and stores
across      votes, shuffles and other work across a warp's lanes
launches    records the arguments of a real run
walk        follows one block through a kernel, and counts
tables      prints the counts
"""
