#!/usr/bin/env bash
# Runs a command among COUNT hosts, node1 and so on, which have only TCP between them. They are
# namespaces of this machine, and end with the command. Within it, the mpiexec of MPICH or of
# Open MPI spreads the ranks over them. Needs root and iproute2.
#
#     verify/tests/with-hosts.sh COUNT COMMAND...
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

if (($# < 2)); then
    sed -n '2,/^set /s/^# \?//p' "$0" >&2
    exit 2
elif (($$ != 1)); then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi

export HALOCLINE_HOSTS=$1
shift
mount -t tmpfs -o exec none /run # where `ip netns` keeps its names
hostname head
ip link set lo up
ip link add bridge0 type bridge
ip address add 10.77.0.254/24 dev bridge0
ip link set bridge0 up
printf '127.0.0.1 localhost\n10.77.0.254 head\n' >/run/addresses
for ((n = 1; n <= HALOCLINE_HOSTS; n++)); do
    ip netns add node$n
    ip link add port$n type veth peer name eth0 netns node$n
    ip link set port$n master bridge0 up
    ip -n node$n address add 10.77.0.$n/24 dev eth0
    ip -n node$n link set eth0 up
    ip -n node$n link set lo up
    echo "10.77.0.$n node$n" >>/run/addresses
    echo node$n >>/run/hosts
done
mount --bind /run/addresses /etc/hosts

# It stands for ssh. Each login has shared memory of its own, as on a real host.
cat >/run/remote-shell <<'END'
#!/bin/bash
while [[ $1 == -* ]]; do shift; done
exec ip netns exec "$1" unshare --uts --ipc --mount \
    sh -c "hostname $1 && mount -t tmpfs none /dev/shm && ${*:2}"
END
chmod +x /run/remote-shell

export HYDRA_HOST_FILE=/run/hosts HYDRA_LAUNCHER=rsh HYDRA_LAUNCHER_EXEC=/run/remote-shell
export UCX_TLS=tcp,self UCX_NET_DEVICES=eth0
export PRTE_MCA_prte_default_hostfile=/run/hosts PRTE_MCA_plm_ssh_agent=/run/remote-shell
export PRTE_MCA_rmaps_default_mapping_policy=node:oversubscribe
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-1} # each host would take all cores for its own
"$@"
