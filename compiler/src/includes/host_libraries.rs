//! The libraries whose headers are known to serve only host code.

use rtc_slicer::LEFT_OUT_MARK;

/// PyTorch's headers are in these folders.
const PYTORCH_FOLDERS: [&str; 4] = ["torch", "ATen", "c10", "THC"];

/// NVIDIA's libraries bring the toolkit's types with them.
const HALVES: &str = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n";
const HALVES_AND_COMPLEX: &str =
    "#include <cuComplex.h>\n#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n";
const COMPLEX: &str = "#include <cuComplex.h>\n";

pub(crate) struct HostLibrary {
    /// Its headers, and its folders of them.
    headers: &'static str,
    /// How its macros and its other global names start, in lower case.
    prefixes: &'static str,
    /// The toolkit's headers that its own include.
    includes: &'static str,
}

const fn library(
    headers: &'static str,
    prefixes: &'static str,
    includes: &'static str,
) -> HostLibrary {
    HostLibrary {
        headers,
        prefixes,
        includes,
    }
}

static LIBRARIES: [HostLibrary; 19] = [
    library("mpi.h", "mpi ompi open_mpi", ""),
    library("nccl.h", "nccl", HALVES),
    library("cudnn.h cudnn_frontend.h", "cudnn", ""),
    library("cublas_v2.h cublasLt.h", "cublas", HALVES_AND_COMPLEX),
    library(
        "cusolverDn.h cusolverSp.h",
        "cusolver cublas cusparse",
        HALVES_AND_COMPLEX,
    ),
    library(
        "cusparse.h",
        "cusparse",
        "#include <cuComplex.h>\n#include <cuda_fp16.h>\n",
    ),
    library("cufft.h cufftXt.h", "cufft", COMPLEX),
    library("nvml.h", "nvml", ""),
    library("cuda_profiler_api.h", "cudaprofiler", ""),
    library("fmt", "fmt", ""),
    library("spdlog", "spdlog fmt", ""),
    library("Python.h pybind11", "py_ pybind", ""),
    library("gtest gmock", "gtest gmock", ""),
    library("glog gflags", "glog gflags", ""),
    library("nlohmann json/json.hpp json.hpp", "nlohmann", ""),
    library("tvm/ffi dlpack", "tvm dlpack", ""),
    library("hdf5.h", "h5", ""),
    library("netcdf.h", "nc_ netcdf", ""),
    library("numa.h", "numa_ libnuma", ""),
];

impl HostLibrary {
    pub(crate) fn with_header(name: &str) -> Option<&'static Self> {
        LIBRARIES.iter().find(|library| library.has_header(name))
    }

    pub(crate) fn has_header(&self, name: &str) -> bool {
        self.headers.split(' ').any(|each| covers(each, name))
    }

    pub(crate) fn may_declare(&self, word: &str) -> bool {
        let word = word.trim_start_matches('_').to_ascii_lowercase();
        self.prefixes.split(' ').any(|each| word.starts_with(each))
    }
}

/// Whether `header_or_folder` is the header `name`, or a folder that holds it.
pub(crate) fn covers(header_or_folder: &str, name: &str) -> bool {
    let rest = name.strip_prefix(header_or_folder.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) fn is_pytorchs(name: &str) -> bool {
    PYTORCH_FOLDERS.iter().any(|folder| covers(folder, name))
}

/// What is read in place of a header that is left out. Its include marks the file as one with host code.
pub(crate) fn stand_in(name: &str) -> String {
    let own = HostLibrary::with_header(name).map_or("", |library| library.includes);
    format!("#include <__rtc_host_library.h>\nnamespace {LEFT_OUT_MARK} {{}}\n{own}")
}
