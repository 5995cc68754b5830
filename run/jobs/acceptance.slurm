#!/bin/bash
# An official run of all four problems under Slurm. Untried on a Slurm cluster.
#   HALOCLINE=$PWD/build/halocline sbatch --nodes=8 run/jobs/acceptance.slurm
# This is for nodes with four GPUs. For CPUs, drop that line, ask for a task a core, and set
# BACKEND=cpu and SIZE=small.
#SBATCH --job-name=halocline
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --exclusive
#SBATCH --time=00:20:00
set -u
export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}

status=0
for problem in bench-eddies bench-coast bench-solver bench-network; do
    # Dealing ranks out in turn makes every message of bench-network cross a link.
    distribution=block
    [[ $problem != bench-network ]] || distribution=cyclic
    srun --cpu-bind=cores --distribution="$distribution" "${HALOCLINE:-halocline}" bench "$problem" \
        device.backend="${BACKEND:-gpu}" bench.size="${SIZE:-large}" \
        bench.duration="${DURATION:-60}" report.file="$problem-$SLURM_JOB_ID.json" || status=$?
done
exit "$status"
