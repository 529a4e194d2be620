//! From the command line's files and options to requests.

use std::io::Read;
use std::path::Path;

use rtc_compiler::{Cuda, Emit, Nvvm, OpenCl};

use crate::args::{self, JobArgs, Language};
use crate::stop::Stop;

pub(crate) const STDIN: &str = "<stdin>";

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(crate) fn language_of(path: &Path) -> Option<Language> {
    match &*path.extension()?.to_str()?.to_ascii_lowercase() {
        "cu" => Some(Language::Cuda),
        "ll" | "bc" => Some(Language::Nvvm),
        "cl" => Some(Language::Opencl),
        _ => None,
    }
}

/// Standard input, if `paths` name it. It is read to just past `limit`, for the compiler to refuse.
pub(crate) fn stdin_for(paths: &[std::path::PathBuf], limit: u64) -> Result<Vec<u8>, Stop> {
    let mut bytes = Vec::new();
    match paths.iter().filter(|path| is_standard_stream(path)).count() {
        0 => {}
        1 => {
            _ = std::io::stdin()
                .take(limit + 1)
                .read_to_end(&mut bytes)
                .map_err(|cause| Stop::Failed(format!("cannot read standard input: {cause}")))?
        }
        _ => return Err(Stop::Usage("`-` can be an input only once".into())),
    }
    Ok(bytes)
}

/// The requests have methods of the same names, but no trait.
macro_rules! with_codegen {
    ($request:expr, $args:expr, $output:expr) => {{
        let request = $args
            .arch
            .iter()
            .fold($request, |request, arch| request.arch(arch));
        let request = $args
            .emit_for($output)
            .into_iter()
            .fold(request, |request, emit| request.emit(emit));
        let request = $args
            .max_registers
            .into_iter()
            .fold(request, |request, count| request.max_registers(count));
        request
            .fast_math($args.fast_math)
            .line_info($args.line_info)
            .debug($args.debug)
            .lto($args.lto)
    }};
}

macro_rules! with_common {
    ($request:expr, $args:expr) => {{
        let request = $args
            .raw
            .iter()
            .fold($request, |request, option| request.option(option));
        $args
            .timeout
            .into_iter()
            .fold(request, |request, limit| request.timeout(limit))
    }};
}

macro_rules! preprocessed {
    ($kind:ident, $args:expr, $path:expr, $stdin:expr) => {{
        let request = match is_standard_stream($path) {
            true => $kind::new(STDIN, $stdin).include_dir("."),
            false => $kind::file($path),
        };
        let request = $args.include_dirs.iter().fold(request, $kind::include_dir);
        let defines = $args
            .defines
            .iter()
            .map(|define| define.split_once('=').unwrap_or((define, "1")));
        defines.fold(request, |request, (name, value)| {
            request.define(name, value)
        })
    }};
}

pub(crate) use {with_codegen, with_common};

impl JobArgs {
    pub(crate) fn emit_for(&self, output: Option<&Path>) -> Option<Emit> {
        self.emit
            .or_else(|| args::emit(output?.extension()?.to_str()?).ok())
    }

    pub(crate) fn cuda(&self, path: &Path, stdin: &[u8], instantiate: bool) -> Cuda {
        let request = preprocessed!(Cuda, self, path, stdin)
            .dialect(self.std)
            .default_device(self.default_device);
        self.instantiate
            .iter()
            .filter(|_| instantiate)
            .fold(request, Cuda::instantiate)
    }

    pub(crate) fn opencl(&self, path: &Path, stdin: &[u8]) -> OpenCl {
        preprocessed!(OpenCl, self, path, stdin).fast_math(self.fast_math)
    }
}

pub(crate) fn nvvm(path: &Path, stdin: &[u8]) -> Nvvm {
    if is_standard_stream(path) {
        Nvvm::new(STDIN, stdin)
    } else {
        Nvvm::file(path)
    }
}
