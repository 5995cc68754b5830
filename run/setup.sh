# shellcheck shell=bash
# Sourced by the scripts that build: finds what is missing, installs it if it may, and runs CMake.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # for the scripts that source this
build=$(realpath -m "${HALOCLINE_BUILD:-$root/build}")
jobs=${JOBS:-$(env -u OMP_NUM_THREADS nproc)}
((jobs <= 16)) || jobs=${JOBS:-16} # a login node is shared

have() {
    command -v "$1" >/dev/null
}

have_header() {
    local prefix prefixes
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}"
    for prefix in "${prefixes[@]}"; do
        [[ -n $prefix && -e $prefix/include/$1 ]] && return 0
    done
    "${CC:-cc}" -E -x c - <<<"#include <stdarg.h>
#include <$1>" >/dev/null 2>&1
}

have_python_module() {
    local probe="import importlib.util as u, sys; sys.exit(not u.find_spec('$1'))"
    if [[ -n ${CONDA_PREFIX:-} ]] && python3 -c "$probe" 2>/dev/null; then
        return 0
    fi
    /usr/bin/python3 -c "$probe" 2>/dev/null
}

# The functions named missing_* print Debian's names for what they cannot find.
missing_for_build() {
    local mpi=mpich
    [[ $(readlink /etc/alternatives/mpi) == *openmpi* ]] && mpi=openmpi
    { have "${CC:-cc}" && have_header stdio.h; } || echo gcc libc6-dev
    have cmake || echo cmake
    have make || have ninja || echo make
    { have mpicc && have mpiexec; } || echo mpich libmpich-dev
    have h5pcc || [[ -n ${HDF5_ROOT:-} ]] || echo "libhdf5-$mpi-dev"
    have_header jansson.h || echo libjansson-dev
    have_header hwloc.h || echo libhwloc-dev
}

missing_for_tests() {
    have_header cmocka.h || echo libcmocka-dev
    "${CC:-cc}" -E -x c++ - </dev/null >/dev/null 2>&1 || echo g++ # for the course
}

missing_python_modules() {
    local module
    for module; do
        have_python_module "$module" || echo "python3-${module,,}"
    done
}

ferret_data=${FERRET_DATA:-/usr/share/ferret-vis/data}
missing_for_real_ocean() {
    missing_python_modules h5py matplotlib xarray netCDF4 scipy gsw
    [[ -n ${FERRET_DATA:-} || -e $ferret_data/etopo5.cdf ]] || echo ferret-datasets
}

# Tests skip without these.
missing_extras_for_tests() {
    missing_python_modules pytest
    missing_for_real_ocean
    have ncdump || echo netcdf-bin
    have h5diff || echo hdf5-tools
    have cdo || echo cdo
    have udunits2 || echo udunits-bin
    have qemu-x86_64 || echo qemu-user
    have pandoc || echo pandoc
}

missing_for_slurm() {
    local PATH=$PATH:/usr/sbin
    { have slurmctld && have slurmd && have sbatch; } || echo slurm-wlm
    have munged || echo munge
    missing_for_hosts
}

missing_for_hip_counts() {
    PATH=$PATH:${ROCM_PATH:-/opt/rocm}/llvm/bin have llvm-readelf || echo llvm
}

missing_for_hosts() {
    PATH=$PATH:/usr/sbin have ip || echo iproute2
    PATH=$PATH:/usr/sbin have nft || echo nftables
}

apt_install() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    have apt-get || return 1
    if ((EUID != 0)); then
        have sudo && { [[ -t 0 ]] || sudo -n true 2>/dev/null; } || return 1
        apt=(sudo "${apt[@]}")
    fi
    echo "Installing with apt-get: $*"
    "${apt[@]}" update || true # one unreachable source need not stop the rest
    "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

# Installs the packages named on its arguments' lines, or says what is needed and fails.
provide() {
    local packages
    read -ra packages <<<"${*//$'\n'/ }"
    if ((${#packages[@]} == 0)); then
        return 0
    elif [[ -n ${LOADEDMODULES:-} ]]; then
        echo "Modules are loaded, so nothing is installed. Load one for each of these"
        echo "if it is not found below: ${packages[*]}"
    elif ! apt_install "${packages[@]}"; then
        echo "These are missing and could not be installed. On Debian or Ubuntu, as root:"
        echo "    apt-get install ${packages[*]}"
        echo "Without root, see docs/building.md."
        return 1
    fi >&2
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

conda_command() {
    type -P micromamba || type -P mamba || type -P conda || true
}

# conda-forge's Open MPI is CUDA-aware. This puts it in $openmpi, with the other libraries that a
# build needs.
openmpi=$build/openmpi
provide_openmpi() {
    [[ ! -e $openmpi/installed ]] || return 0
    echo "Installing from conda-forge, into $openmpi: Open MPI and HDF5"
    quietly "$(conda_command)" create -y -p "$openmpi" --override-channels -c conda-forge \
        'openmpi=5' 'hdf5=*=mpi_openmpi*' jansson 'libhwloc=2' cmocka patchelf &&
        touch "$openmpi/installed"
}

# run/kernel-counts needs these two. Not every install of the CUDA toolkit has them.
cuda_tools=$build/cuda-tools
have_cuda_tools() {
    local PATH=$PATH:$cuda_tools/bin
    have cuobjdump && have nvdisasm
}

provide_cuda_tools() {
    ! have_cuda_tools || return 0
    echo "Installing from conda-forge, into $cuda_tools: cuobjdump and nvdisasm"
    quietly "$(conda_command)" create -y -p "$cuda_tools" --override-channels -c conda-forge \
        cuda-cuobjdump cuda-nvdisasm
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    local folder=$1 generator=${CMAKE_GENERATOR:-}
    shift
    [[ -z $generator ]] && have ninja && generator=Ninja
    quietly env ${generator:+"CMAKE_GENERATOR=$generator"} cmake -S "$root" -B "$folder" \
        ${HALOCLINE_ARCH:+"-DHALOCLINE_ARCH=$HALOCLINE_ARCH"} "$@"
}

# compile FOLDER [TARGET...]
compile() {
    local folder=$1
    shift
    quietly cmake --build "$folder" -j "$jobs" --target "${@:-all}"
}

build_halocline() {
    echo "Building in $build"
    configure "$build" && compile "$build" halocline
}

# launch RANKS ARGUMENT...: shows a command of that build under its own MPI, and becomes it, so
# that signals reach the job. To go on afterwards, call it in a subshell.
launch() {
    # Open MPI refuses root, and two ranks on one core, unless told otherwise.
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    local mpiexec
    mpiexec=$(sed -n 's/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt")
    local command=("$mpiexec" -n "$1" "$build/halocline" "${@:2}")
    echo "${command[*]}"
    exec "${command[@]}"
}
