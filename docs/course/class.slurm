#!/bin/bash
# Runs each variant of a student's program on two GPUs. on-a-cluster.md says how to build it.
#     sbatch [--OPTION=VALUE ...] class.slurm [PROGRAM [N [STEPS]]]
# The teacher adds the class's --account, --partition and --reservation below. `singleton` lets each
# student run one job at a time, and the short limit ends a program that hangs.
#SBATCH --job-name=diffusion
#SBATCH --dependency=singleton
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --gpus-per-node=2 --gpu-bind=none
#SBATCH --time=00:03:00
#SBATCH --output=diffusion-%j.out
set -u

# Load the modules of the build here, and switch on MPI's support for GPUs. If srun does not start
# your MPI by default, set SLURM_MPI_TYPE.

status=0
for variant in staged direct overlap persistent neighbor; do
    srun --kill-on-bad-exit "${1:-./diffusion}" $variant "${2:-4096}" "${3:-1000}" || status=1
done
exit $status
