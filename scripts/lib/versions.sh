# The versions that the scripts, CI and the GitHub workflow use. Source it from the repository's root.

# The commit of the last release, whose users' programs and bundles must go on working.
LAST_RELEASE=6109e89

# The Rust of the workflow, and the oldest that is supported, which Cargo needs in its own file.
RUST=1.95.0
OLDEST_RUST=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)

# NVIDIA's wheels: the oldest supported release, the last of CUDA 12, and the newest, from whose
# headers the committed bindings come.
OLDEST_CUDA=11.8
LAST_CUDA_12=12.9
NEWEST_CUDA=13.5

# conda-forge's toolkits: one with a static NVRTC, and one with a static nvFatbin.
STATIC_CUDA=12.8
STATIC_NVFATBIN_CUDA=12.4

OLDEST_WHEELS=(nvidia-cuda-{nvrtc,nvcc,runtime}-cu11==11.8.89)
OLDEST_LIBRARY_WHEELS=(nvidia-cuda-cccl-cu11==11.8.89.post1 nvidia-curand-cu11==10.3.0.86)
LAST_12_WHEELS=(nvidia-{cuda-nvrtc,cuda-nvcc,cuda-runtime,cuda-cccl,nvjitlink,nvfatbin}-cu12"==$LAST_CUDA_12.*")
NEWEST_WHEELS=(nvidia-{cuda-nvrtc,cuda-crt,nvvm,nvjitlink,nvptxcompiler}==13.5.79
    nvidia-{cuda-runtime,nvfatbin}==13.5.76 nvidia-cuda-cccl==13.3.5.0.6)
NEWEST_NVCC_WHEEL=nvidia-cuda-nvcc==13.5.37
NEWEST_CUOBJDUMP_WHEEL=nvidia-cuda-cuobjdump==13.5.76
NEWEST_CUBLAS=13.3
