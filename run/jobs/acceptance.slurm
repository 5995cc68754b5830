#!/bin/bash
# Runs a tender under Slurm, and writes suite-JOB.json. docs/clusters.md explains the options.
#   HALOCLINE=$PWD/build/halocline run/jobs/acceptance.slurm [TENDER [k=v ...]] [--OPTION=VALUE ...]
# It submits itself, with the tender's nodes and time limit, and gives the options to sbatch. If you
# call sbatch yourself, the lines below hold, which suit the built-in tender `standard`.
# They are for nodes with four GPUs. For CPUs, give --gpus-per-node=0, ask for a task a core, and
# set BACKEND=cpu. If srun does not start your MPI by default, set SLURM_MPI_TYPE.
#SBATCH --job-name=halocline
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4 --gpu-bind=none
#SBATCH --exclusive
#SBATCH --time=00:25:00
#SBATCH --signal=USR1@300
set -u
halocline=${HALOCLINE:-halocline}
words=() options=()
for word; do
    if [[ $word == -* ]]; then options+=("$word"); else words+=("$word"); fi
done
suite=("${words[0]:-standard}" device.backend="${BACKEND:-gpu}" ${SIZE:+"bench.size=$SIZE"}
    ${DURATION:+"bench.duration=$DURATION"} report.file="suite-${SLURM_JOB_ID:-}.json" "${words[@]:1}")

if [[ -z ${SLURM_JOB_ID:-} ]]; then
    minutes=$("$halocline" tender "${suite[@]}" --minutes) || exit
    nodes=$("$halocline" tender "${suite[@]}" --nodes) || exit
    exec sbatch --time="$minutes" --nodes="$nodes" "${options[@]}" "$0" "${words[@]}"
fi

# In Slurm 22.05 and 23.02, srun does not inherit --cpus-per-task from the job.
export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
srun --cpus-per-task="$OMP_NUM_THREADS" --cpu-bind=cores "$halocline" suite "${suite[@]}"
