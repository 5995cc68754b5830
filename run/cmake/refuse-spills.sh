#!/bin/sh
# Runs a HIP compiler that remarks on each kernel's resources, and fails if vector registers spill.
# The compiler has no warning for that. Scalar registers spill into vector lanes, not into memory.

remarks=$("$@" -fno-caret-diagnostics 2>&1)
status=$?
printf '%s\n' "$remarks" | awk '
    /remark:.*Function Name:/ { kernel = $(NF - 1) }
    /remark:.*VGPRs Spill: [1-9]/ {
        print "error: " kernel " spills " $(NF - 1) " registers"
        spilt = 1
    }
    NF && !/remark:|^In file included from/ { print }
    END { exit spilt }' >&2 || exit 1
exit $status
