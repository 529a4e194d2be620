# Finds or fetches what the other scripts need. Source it from the repository's root.
# Everything that is fetched goes into .toolkits/, which git ignores and which is safe to delete.

TOOLKITS=$PWD/.toolkits
OLDEST_RUST=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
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

# fetch NAME WHAT COMMAND...: runs COMMAND to fill .toolkits/NAME, unless an earlier run finished.
fetch() {
    local name=$1 what=$2
    shift 2
    [ -e "$TOOLKITS/$name/.complete" ] && return
    say "fetching $what into .toolkits/$name"
    rm -rf "${TOOLKITS:?}/$name"
    mkdir -p "$TOOLKITS"
    "$@" >&2 && touch "$TOOLKITS/$name/.complete"
}

fetch_conda() {
    local name=$1 what=$2
    shift 2
    fetch "$name" "$what from conda-forge" \
        "$(conda_program)" create --yes --quiet --prefix "$TOOLKITS/$name" \
        --override-channels --channel conda-forge "$@"
}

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
    fetch_conda_toolkit 12.8 "its static archives, and libclang (1.3 GB on disk)" cuda-nvrtc-static libclang
}

fetch_static_nvfatbin_toolkit() {
    fetch_conda_toolkit 12.4 "a static nvFatbin (400 MB on disk)" libnvfatbin-static
}

fetch_pocl() { fetch_conda pocl "PoCL, an OpenCL for the CPU (440 MB on disk)" pocl ocl-icd; }

fetch_minio() { fetch_conda minio "MinIO, a server for S3 (110 MB on disk)" minio-server; }

WHEELS_12_9=(nvidia-{cuda-nvrtc,cuda-nvcc,cuda-runtime,cuda-cccl,nvjitlink,nvfatbin}-cu12'==12.9.*')
WHEELS_13_5=(nvidia-{cuda-nvrtc,cuda-crt,nvvm,nvjitlink}==13.5.79 nvidia-{cuda-runtime,nvfatbin}==13.5.76
    nvidia-cuda-cccl==13.3.5.0.6)

# fetch_wheels RELEASE: 11.8, 12.9 or 13.5.
fetch_wheels() {
    local size wheels
    case $1 in
        11.8) size=110 wheels=(nvidia-cuda-{nvrtc,nvcc,runtime}-cu11==11.8.89) ;;
        12.9) size=430 wheels=("${WHEELS_12_9[@]}") ;;
        13.5) size=460 wheels=("${WHEELS_13_5[@]}") ;;
    esac
    fetch "wheels-$1" "NVIDIA's wheels of CUDA $1 ($size MB on disk)" \
        python3 -m pip install --quiet --no-deps --no-compile --target "$TOOLKITS/wheels-$1" "${wheels[@]}"
}

# fetch_nvcc RELEASE: 12.9 or 13.5, as a toolkit with nvcc and cuBLAS's headers, in .toolkits/nvcc-RELEASE.
fetch_nvcc() {
    fetch "nvcc-$1" "nvcc $1, to compare with (600 MB on disk)" "install_nvcc_${1/./_}" "$TOOLKITS/nvcc-$1"
}

# The newest cuobjdump also reads what the older toolkits write, back to sm_50.
fetch_cuobjdump() {
    fetch cuobjdump "cuobjdump, to compare with (1 MB on disk)" \
        python3 -m pip install --quiet --no-deps --no-compile --target "$TOOLKITS/cuobjdump" \
        nvidia-cuda-cuobjdump==13.5.76
}

conda_packages_alone() {
    "$(conda_program)" create --yes --quiet --no-deps --override-channels --channel conda-forge --prefix "$@"
}

install_nvcc_12_9() {
    conda_packages_alone "$1" {cuda-{nvcc-tools,crt-tools,nvvm-tools,nvvm-impl,nvrtc,nvrtc-dev},libcublas-dev}=12.9 \
        cuda-{nvcc-dev,crt-dev,cudart-dev,cccl}_linux-64=12.9 &&
        ln -s ../../nvvm "$1/targets/x86_64-linux/nvvm"
}

# cuBLAS's wheel has 400 MB of libraries, so its headers come from conda-forge.
install_nvcc_13_5() {
    python3 -m pip install --quiet --no-deps --no-compile --target "$1" "${WHEELS_13_5[@]}" nvidia-cuda-nvcc==13.5.37 &&
        conda_packages_alone "$1/cublas" libcublas-dev=13.3 &&
        cp "$1"/cublas/targets/*/include/*.h "$1/nvidia/cu13/include"
}

# wheels-11.8 has to stay without libcu++, since tests check what is said when that is missing.
fetch_wheels_with_libraries() {
    local name=wheels-11.8-libraries
    fetch "$name" "NVIDIA's wheels of CUDA 11.8 with libcu++ and cuRAND (220 MB on disk)" \
        python3 -m pip install --quiet --no-deps --no-compile --target "$TOOLKITS/$name" \
        nvidia-cuda-{nvrtc,nvcc,runtime}-cu11==11.8.89 nvidia-cuda-cccl-cu11==11.8.89.post1 \
        nvidia-curand-cu11==10.3.0.86
}

# fetch_wheels_for NAME TAG...: the wheels of 12.9 for the platform that has one of pip's TAGs.
fetch_wheels_for() {
    local name=wheels-$1 tags=("${@:2}")
    fetch "$name" "NVIDIA's wheels of CUDA 12.9 for $1 (430 MB on disk)" \
        python3 -m pip install --quiet --no-deps --no-compile --target "$TOOLKITS/$name" \
        --only-binary=:all: "${tags[@]/#/--platform=}" "${WHEELS_12_9[@]}"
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
        export CUDA_HOME=$TOOLKITS/conda-12.8 LIBCLANG_PATH=${LIBCLANG_PATH:-$TOOLKITS/conda-12.8/lib}
    else
        # Drivers for CUDA 12 run its code as well as newer ones do.
        fetch_wheels 12.9
        export CUDA_HOME=$TOOLKITS/wheels-12.9
    fi
}
