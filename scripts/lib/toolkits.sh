# Finds or fetches what the other scripts need. Source it from the repository's root.
# Everything that is fetched goes into .toolkits/, which git ignores and which is safe to delete.

. scripts/lib/versions.sh

TOOLKITS=$PWD/.toolkits
STATIC_TOOLKIT=$TOOLKITS/conda-$STATIC_CUDA
STATIC_NVFATBIN_TOOLKIT=$TOOLKITS/conda-$STATIC_NVFATBIN_CUDA
CUOBJDUMP=$TOOLKITS/cuobjdump/nvidia/cu${NEWEST_CUDA%.*}/bin/cuobjdump
OLDEST_RUST_HOME=$TOOLKITS/rust-$OLDEST_RUST

say() { printf '==> %s\n' "$*" >&2; }

conda_program() { command -v micromamba || command -v mamba || command -v conda; }

# install_debian_packages PACKAGE...: installs them, unless all are there.
install_debian_packages() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    local sudo=sudo
    [ "$(id -u)" != 0 ] || sudo=
    $sudo apt-get update -qq
    $sudo apt-get install -y -qq --no-install-recommends "$@"
}

# fetch NAME WHAT COMMAND...: runs COMMAND to fill .toolkits/NAME, unless an earlier run did.
fetch() {
    local name=$1 what=$2
    shift 2
    local marker=$TOOLKITS/$name/.complete
    # The marker holds the command, so that a change of a version fetches again.
    local command=$*
    [ "$(cat "$marker" 2>/dev/null)" = "$command" ] && return
    say "fetching $what into .toolkits/$name"
    rm -rf "${TOOLKITS:?}/$name"
    mkdir -p "$TOOLKITS"
    "$@" >&2 && echo "$command" >"$marker"
}

# conda_create FOLDER ARGUMENT...
conda_create() { "$(conda_program)" create --yes --quiet --override-channels --channel conda-forge --prefix "$@"; }

# fetch_conda NAME WHAT ARGUMENT...
fetch_conda() { fetch "$1" "$2 from conda-forge" conda_create "$TOOLKITS/$1" "${@:3}"; }

# fetch_conda_toolkit RELEASE WHAT PACKAGE...: a complete toolkit, and further packages.
fetch_conda_toolkit() {
    local platform=linux-64
    [ "$(uname -m)" = aarch64 ] && platform=linux-aarch64
    fetch_conda "conda-$1" "CUDA $1 with $2" \
        "cuda-version=$1" cuda-nvrtc-dev cuda-nvvm-impl cuda-nvvm-tools "cuda-nvvm-dev_$platform" \
        cuda-driver-dev cuda-cudart-dev libnvjitlink-dev libnvjitlink-static libnvfatbin-dev \
        "cuda-nvcc-dev_$platform" "cuda-crt-dev_$platform" "${@:3}"
}

fetch_static_toolkit() {
    fetch_conda_toolkit "$STATIC_CUDA" "its static archives, and libclang (1.3 GB on disk)" cuda-nvrtc-static libclang
}

fetch_static_nvfatbin_toolkit() {
    fetch_conda_toolkit "$STATIC_NVFATBIN_CUDA" "a static nvFatbin (400 MB on disk)" libnvfatbin-static
}

fetch_pocl() { fetch_conda pocl "PoCL, an OpenCL for the CPU (440 MB on disk)" pocl ocl-icd; }

# The loader looks for an ICD loader in the active conda environment too.
use_pocl() { export CONDA_PREFIX=$TOOLKITS/pocl OCL_ICD_VENDORS=$TOOLKITS/pocl/etc/OpenCL/vendors; }

fetch_minio() { fetch_conda minio "MinIO, a server for S3 (110 MB on disk)" minio-server; }

# install_wheels NAME ARGUMENT...: has pip fill .toolkits/NAME.
install_wheels() {
    python3 -m pip install --quiet --no-deps --no-compile --target "$TOOLKITS/$1" "${@:2}"
}

# fetch_wheels RELEASE: one of the three in versions.sh.
fetch_wheels() {
    local size wheels
    case $1 in
        "$OLDEST_CUDA") size=110 wheels=("${OLDEST_WHEELS[@]}") ;;
        "$LAST_CUDA_12") size=430 wheels=("${LAST_12_WHEELS[@]}") ;;
        "$NEWEST_CUDA") size=540 wheels=("${NEWEST_WHEELS[@]}") ;;
    esac
    fetch "wheels-$1" "NVIDIA's wheels of CUDA $1 ($size MB on disk)" install_wheels "wheels-$1" "${wheels[@]}"
}

# The plain wheels of the oldest release stay without libcu++, since tests check what is said when that is missing.
fetch_wheels_with_libraries() {
    local name=wheels-$OLDEST_CUDA-libraries
    fetch "$name" "NVIDIA's wheels of CUDA $OLDEST_CUDA with libcu++ and cuRAND (220 MB on disk)" \
        install_wheels "$name" "${OLDEST_WHEELS[@]}" "${OLDEST_LIBRARY_WHEELS[@]}"
}

# fetch_wheels_for NAME TAG...: the last wheels of CUDA 12 for the platform that has one of pip's TAGs.
fetch_wheels_for() {
    local name=wheels-$1 tags=("${@:2}")
    fetch "$name" "NVIDIA's wheels of CUDA $LAST_CUDA_12 for $1 (430 MB on disk)" \
        install_wheels "$name" --only-binary=:all: "${tags[@]/#/--platform=}" "${LAST_12_WHEELS[@]}"
}

# fetch_nvcc RELEASE: the last of CUDA 12 or the newest, as a toolkit with nvcc and cuBLAS's headers,
# in .toolkits/nvcc-RELEASE.
fetch_nvcc() {
    local install=(install_nvcc_from_conda "$1")
    if [ "$1" = "$NEWEST_CUDA" ]; then
        install=(install_nvcc_from_wheels "$1" "$NEWEST_CUBLAS" "$NEWEST_NVCC_WHEEL" "${NEWEST_WHEELS[@]}")
    fi
    fetch "nvcc-$1" "nvcc $1, to compare with (700 MB on disk)" "${install[@]}"
}

install_nvcc_from_conda() {
    local folder=$TOOLKITS/nvcc-$1
    conda_create "$folder" --no-deps {cuda-{nvcc-tools,crt-tools,nvvm-tools,nvvm-impl,nvrtc,nvrtc-dev},libcublas-dev}"=$1" \
        cuda-{nvcc-dev,crt-dev,cudart-dev,cccl}_linux-64"=$1" &&
        ln -s ../../nvvm "$folder/targets/x86_64-linux/nvvm"
}

# install_nvcc_from_wheels RELEASE CUBLAS WHEEL...: cuBLAS's wheel has 400 MB of libraries, so its headers
# come from conda-forge.
install_nvcc_from_wheels() {
    local folder=$TOOLKITS/nvcc-$1
    install_wheels "nvcc-$1" "${@:3}" &&
        conda_create "$folder/cublas" --no-deps "libcublas-dev=$2" &&
        cp "$folder"/cublas/targets/*/include/*.h "$folder/nvidia/cu${1%.*}/include"
}

# The newest cuobjdump also reads what the older toolkits write, back to sm_50.
fetch_cuobjdump() {
    fetch cuobjdump "cuobjdump, to compare with (1 MB on disk)" install_wheels cuobjdump "$NEWEST_CUOBJDUMP_WHEEL"
}

# The oldest supported Rust, with what it takes to build for the other platforms.
fetch_oldest_rust() {
    local packages=(rust rust-src rust-std-{"$(rustc --print host-tuple)",aarch64-unknown-linux-gnu,aarch64-apple-darwin})
    fetch_conda "rust-$OLDEST_RUST" "Rust $OLDEST_RUST (1.9 GB on disk)" --no-deps "${packages[@]/%/=$OLDEST_RUST}"
}

# Makes the build find a toolkit: the installed one if there is one, or else a fetched one.
use_a_toolkit() {
    local status=0
    cargo run --quiet --package gpu-rtc-loader --example find >/dev/null || status=$?
    case $status in
        0) return ;;
        3) ;;
        *) exit "$status" ;;
    esac
    if conda_program >/dev/null; then
        fetch_static_toolkit
        export CUDA_HOME=$STATIC_TOOLKIT LIBCLANG_PATH=${LIBCLANG_PATH:-$STATIC_TOOLKIT/lib}
    else
        # Drivers for CUDA 12 run its code as well as newer ones do.
        fetch_wheels "$LAST_CUDA_12"
        export CUDA_HOME=$TOOLKITS/wheels-$LAST_CUDA_12
    fi
}

# Builds the workspace's tests and the command that they run, and prints the path of each program.
build_tests() {
    cargo test --quiet --workspace --features remote --no-run --message-format json-render-diagnostics "$@" |
        sed -n 's/.*"executable":"\([^"]*\)".*/\1/p'
}
