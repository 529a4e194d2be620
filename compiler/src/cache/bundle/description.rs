//! A request in terms that hold on any machine, and that can be shown to a person.
//!
//! Bundles keep these names and values, so changing one makes every stored bundle miss.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::entry::Settings;
use super::files::text_digest;
use crate::backends::options::{Library, Options};
use crate::includes::text::names::normalised;
use crate::model::target::PortableTarget;
use crate::request::{Code, Codegen, LinkInput, Source};
use crate::toolkit::Machine;
use crate::toolkit::opencl::choose_device;
use crate::util::hash::hex;
use crate::{Cuda, Dialect, Emit, Link, Nvvm, OpenCl, Request, Result};

/// The position of the working directory among a description's folders.
pub(super) const WORKING_DIR: usize = 0;

#[derive(Debug)]
pub(crate) struct Description {
    pub(super) name: String,
    pub(super) settings: Settings,
    pub(super) is_cuda: bool,
    /// A sweep's variants differ only in these, so they are no setting.
    pub(super) expressions: BTreeSet<String>,
    pub(super) target: PortableTarget,
    /// Whether older PTX will do, if the toolkit did not know the GPU.
    pub(super) may_fall_back: bool,
    /// Whether any image with machine code for this machine's GPUs will do.
    pub(super) takes_wider_fatbin: bool,
    /// `None` for OpenCL.
    pub(crate) codegen: Option<Codegen>,
    /// The settings do not tell where these are, so that a request may move.
    pub(super) folders: Vec<Folder>,
    /// The files that the request names.
    pub(super) inputs: Vec<InputFile>,
}

#[derive(Debug)]
pub(super) struct Folder {
    pub(super) path: PathBuf,
    pub(super) is_searched: bool,
}

#[derive(Debug)]
pub(super) struct InputFile {
    pub(super) folder: usize,
    pub(super) name: OsString,
}

#[derive(Default)]
struct Describer {
    /// What the names of the settings start with, within one input of a link.
    scope: String,
    names: Vec<String>,
    settings: Settings,
    folders: Vec<Folder>,
    inputs: Vec<InputFile>,
}

impl Description {
    /// It reads no file, and asks no toolkit.
    pub(crate) fn of(request: &Request, machine: &Machine) -> Result<Self> {
        let mut describer = Describer::default();
        describer.folders.push(Folder {
            path: PathBuf::new(),
            is_searched: false,
        });
        let codegen = describer.request(request)?;
        let mut description = Self {
            name: describer.names.join(" + "),
            settings: describer.settings,
            is_cuda: matches!(request, Request::Cuda(_)),
            expressions: BTreeSet::new(),
            target: PortableTarget {
                archs: Vec::new(),
                emit: Emit::OpenClBinary,
            },
            may_fall_back: false,
            takes_wider_fatbin: false,
            codegen: None,
            folders: describer.folders,
            inputs: describer.inputs,
        };
        if let Some(codegen) = codegen {
            description.target = machine.portable_target(&codegen)?;
            description.may_fall_back = codegen.may_fall_back();
            description.takes_wider_fatbin = codegen.is_native() && codegen.emit.is_none();
            description.codegen = Some(codegen);
        }
        if let Request::Cuda(cuda) = request {
            description.expressions = cuda.expressions.iter().cloned().collect();
            // The PTX that a fatbin keeps is that of its last arch.
            description.takes_wider_fatbin &= !cuda.keep_ptx;
        }
        Ok(description)
    }
}

impl Describer {
    /// Gives what the request says of its target, unless it is OpenCL.
    fn request(&mut self, request: &Request) -> Result<Option<Codegen>> {
        match request {
            Request::Cuda(cuda) => self.cuda(cuda).map(Some),
            Request::Nvvm(nvvm) => self.nvvm(nvvm).map(Some),
            Request::Link(link) => self.link(link).map(Some),
            Request::OpenCl(opencl) => self.opencl(opencl).map(|()| None),
        }
    }

    fn cuda(&mut self, cuda: &Cuda) -> Result<Codegen> {
        let options = Options::read(&cuda.common.options, &cuda.code.typed_options)?;
        self.set("language", "CUDA C++");
        self.code(&cuda.code, &options);
        self.set("dialect", dialect_name(cuda.dialect));
        self.set_flag("default device", cuda.default_device);
        self.set_flag("deny host code", cuda.deny_host_code);
        self.set_flag("keep PTX", cuda.keep_ptx);
        self.codegen(&cuda.codegen, &options)
    }

    fn nvvm(&mut self, nvvm: &Nvvm) -> Result<Codegen> {
        let options = Options::read_for_ir(Library::Nvvm, &nvvm.common.options)?;
        self.set("language", "NVVM IR");
        for (position, module) in nvvm.modules.iter().enumerate() {
            self.source(&format!("module {}", position + 1), module);
        }
        self.set_flag("no libdevice", !nvvm.libdevice);
        self.codegen(&nvvm.codegen, &options)
    }

    fn link(&mut self, link: &Link) -> Result<Codegen> {
        let options = Options::read_for_ir(Library::NvJitLink, &link.common.options)?;
        let own_scope = self.scope.clone();
        for (position, input) in link.inputs.iter().enumerate() {
            self.scope = format!("{own_scope}input {}: ", position + 1);
            self.link_input(input)?;
        }
        self.scope = own_scope;
        let mut codegen = self.codegen(&link.codegen, &options)?;
        // For a link, LTO does not mean that the image is LTO-IR.
        codegen.lto = false;
        Ok(codegen)
    }

    fn link_input(&mut self, input: &LinkInput) -> Result<()> {
        match input {
            LinkInput::Request(request) => {
                if let Some(own) = self.request(request)? {
                    self.set_list("archs", &own.archs);
                    self.set("emit", own.emit.map_or("", Emit::extension));
                }
                if let Request::Cuda(cuda) = &**request {
                    self.set_list("instantiations", &cuda.expressions);
                }
            }
            LinkInput::Output(name, output) => {
                self.source(
                    "image",
                    &Source::Memory(name.clone(), output.artifact.image.clone()),
                );
                for (expression, symbol) in output.symbols() {
                    self.set(&format!("symbol of {expression}"), symbol);
                }
            }
            LinkInput::Image(source) => self.source("image", source),
        }
        Ok(())
    }

    fn opencl(&mut self, opencl: &OpenCl) -> Result<()> {
        let options = Options::read_for_opencl(&opencl.common.options, &opencl.code.typed_options)?;
        self.set("language", "OpenCL C");
        self.code(&opencl.code, &options);
        self.set_flag("fast math", opencl.fast_math);
        self.set_flag("LTO", options.lto);
        self.set_list("options", &options.passed);
        self.set("device", &choose_device(opencl.device.as_deref())?.identity);
        Ok(())
    }

    fn code(&mut self, code: &Code, options: &Options) {
        self.source("source", &code.source);
        for (name, bytes) in &code.headers {
            self.set(
                &format!("header {}", normalised(name)),
                &shown_digest(bytes),
            );
        }
        let preprocessor = &options.preprocessor;
        for definition in &preprocessor.macros {
            self.set(
                &format!("macro {}", definition.name()),
                &definition.as_option(),
            );
        }
        for path in &preprocessor.include_dirs {
            self.folders.push(Folder {
                path: path.clone(),
                is_searched: true,
            });
        }
        if !preprocessor.include_dirs.is_empty() {
            self.set(
                "include folders",
                &preprocessor.include_dirs.len().to_string(),
            );
        }
        for (position, name) in preprocessor.pre_includes.iter().enumerate() {
            let setting = format!("pre-include {}", position + 1);
            if Path::new(name).is_absolute() {
                let file_name = self.input_file(name.as_ref());
                self.set(&format!("{setting} file"), &file_name);
            } else {
                self.set(&setting, name);
            }
        }
    }

    fn source(&mut self, role: &str, source: &Source) {
        let name = match source {
            Source::Memory(name, bytes) => {
                self.set(&format!("{role} in memory"), &shown_digest(bytes));
                name.clone()
            }
            Source::File(path) => self.input_file(path),
        };
        self.set(role, &name);
        self.names.push(name);
    }

    /// Gives the file's name.
    fn input_file(&mut self, path: &Path) -> String {
        let name = path.file_name().unwrap_or_default();
        self.inputs.push(InputFile {
            folder: self.folders.len(),
            name: name.to_owned(),
        });
        self.folders.push(Folder {
            path: path.parent().unwrap_or(path).to_owned(),
            is_searched: false,
        });
        name.to_string_lossy().into_owned()
    }

    fn codegen(&mut self, typed: &Codegen, options: &Options) -> Result<Codegen> {
        let codegen = options.codegen(typed)?;
        self.set_list("options", &options.passed);
        self.set_flag("LTO", codegen.lto);
        self.set_flag("relocatable", codegen.relocatable);
        self.set_flag("fast math", codegen.tuning.fast_math);
        self.set_flag("line info", codegen.tuning.line_info);
        self.set_flag("debug", codegen.tuning.debug);
        if let Some(count) = codegen.tuning.max_registers {
            self.set("max registers", &count.to_string());
        }
        Ok(codegen)
    }

    fn set(&mut self, name: &str, value: &str) {
        if !value.is_empty() {
            let name = format!("{}{name}", self.scope);
            self.settings.insert(name, value.to_owned());
        }
    }

    fn set_flag(&mut self, name: &str, is_on: bool) {
        if is_on {
            self.set(name, "on");
        }
    }

    /// No option, arch or expression that compiles has a line break.
    fn set_list(&mut self, name: &str, values: &[String]) {
        self.set(name, &values.join("\n"));
    }
}

fn shown_digest(bytes: &[u8]) -> String {
    format!("BLAKE3 {}", hex(&text_digest(bytes)))
}

fn dialect_name(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Cpp11 => "C++11",
        Dialect::Cpp14 => "C++14",
        Dialect::Cpp17 => "C++17",
        Dialect::Cpp20 => "C++20",
        Dialect::Cpp23 => "C++23",
    }
}
