#!/bin/bash
# An official run of all five problems under Slurm. docs/clusters.md explains the options.
#   HALOCLINE=$PWD/build/halocline sbatch --nodes=8 run/jobs/acceptance.slurm
# This is for nodes with four GPUs. For CPUs, give --gpus-per-node=0, ask for a task a core, and set
# BACKEND=cpu and SIZE=small. If srun does not start your MPI by default, set SLURM_MPI_TYPE.
#SBATCH --job-name=halocline
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4 --gpu-bind=none
#SBATCH --exclusive
#SBATCH --time=00:25:00
#SBATCH --signal=USR1@300
set -u
threads=${SLURM_CPUS_PER_TASK:-1}
export OMP_NUM_THREADS=$threads

status=0
for problem in bench-eddies bench-coast bench-solver bench-network bench-pressure; do
    # Dealing ranks out in turn makes every message of bench-network cross a link.
    distribution=block
    [[ $problem != bench-network ]] || distribution=cyclic
    report=$problem-$SLURM_JOB_ID.json
    # In Slurm 22.05 and 23.02, srun does not inherit --cpus-per-task from the job.
    srun --cpus-per-task="$threads" --cpu-bind=cores --distribution="$distribution" \
        "${HALOCLINE:-halocline}" bench "$problem" \
        device.backend="${BACKEND:-gpu}" bench.size="${SIZE:-large}" \
        bench.duration="${DURATION:-60}" report.file="$report" || status=$?
    ! grep -qs '"stopped_by_signal": true' "$report" || break # the signal comes only once
done
exit "$status"
