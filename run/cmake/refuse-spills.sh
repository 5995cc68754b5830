#!/bin/sh
# Runs a HIP compiler that remarks on each kernel's resources, and fails if a kernel keeps variables
# in memory: spilt registers, or a struct that is indexed at run time. The compiler has no warning
# for either. Scalar registers spill into vector lanes, not into memory.

remarks=$("$@" -fno-caret-diagnostics 2>&1)
status=$?
printf '%s\n' "$remarks" | awk '
    /remark:.*Function Name:/ { kernel = $(NF - 1) }
    /remark:.*ScratchSize .*: [1-9]/ {
        print "error: " kernel " keeps " $(NF - 1) " bytes a thread in memory"
        spilt = 1
    }
    NF && !/remark:|^In file included from/ { print }
    END { exit spilt }' >&2 || exit 1
exit $status
