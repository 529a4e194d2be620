//! What a request says, as named settings that hold on any machine and can be shown to a person.
//!
//! A bundle matches the settings, and a cache key is made from their digest. Each back end
//! destructures its request whole, so a new field that it does not describe does not compile.
//! Bundles keep these names and values, so changing one makes every stored bundle miss.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use serde::Serialize;

use super::options::Options;
use crate::includes::macros::Macro;
use crate::includes::text::decode::text_digest;
use crate::includes::text::names::{folder_of, normalised};
use crate::includes::unit::PreprocessorOptions;
use crate::model::target::Tuning;
use crate::request::{Code, Codegen, Common, Source};
use crate::util::hash::{Digest, digest_of_bytes, hex};
use crate::{Emit, Request, Result, limits};

/// One that is unset is left out, so a new kind of setting changes no request that does not use it.
pub(crate) type Settings = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Identity {
    /// The names of the request's inputs. Those of files have no folder.
    pub(crate) name: String,
    /// Only a bundle needs these one by one, so they are empty unless they were asked for.
    pub(crate) settings: Settings,
    /// It covers the settings, and the spellings that a bundle overlooks but a log would show.
    pub(crate) digest: Digest,
    /// A sweep's variants differ only in these, so they are no setting.
    pub(crate) expressions: Vec<String>,
    /// What it says of its target, unless it is for no NVIDIA GPU. Only a machine can resolve that.
    pub(crate) codegen: Option<Codegen>,
    /// The settings do not tell where these are, so that a request may move. The working directory is
    /// the first.
    pub(crate) folders: Vec<Folder>,
    /// The positions among those of the ones that `-isystem` names.
    pub(crate) system_folders: Vec<usize>,
    /// The files that the request names.
    pub(crate) inputs: Vec<InputFile>,
    /// Its sources and headers in memory, with their names.
    pub(crate) texts: Vec<(String, Bytes)>,
    /// Whether it holds other requests, which must be compiled before it can be prepared.
    pub(crate) has_sources: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    pub(crate) is_searched: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct InputFile {
    pub(crate) folder: usize,
    pub(crate) name: OsString,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    KeyOnly,
    KeyAndBundles,
}

/// What a back end tells about its request.
pub(crate) struct Describer {
    purpose: Purpose,
    identity: Identity,
    /// What the names of the settings start with, within one input of a link.
    scope: String,
    /// What the digest is taken of.
    encoded: Vec<u8>,
}

/// The name of the setting that [`Cuda::keep_ptx`](crate::Cuda::keep_ptx) makes.
pub(crate) const KEEP_PTX: &str = "keep PTX";

impl Identity {
    /// It reads no file, and asks no toolkit.
    pub(crate) fn of(request: &Request, purpose: Purpose) -> Result<Self> {
        let mut describer = Describer {
            purpose,
            identity: Identity::default(),
            scope: String::new(),
            encoded: Vec::with_capacity(512),
        };
        describer.identity.folders.push(Folder::default());
        let codegen = super::describe(request, &mut describer)?;
        let mut identity = describer.identity;
        identity.codegen = codegen;
        identity.digest = digest_of_bytes(&describer.encoded);
        Ok(identity)
    }
}

/// The raw options. The rest says when the request runs, and changes no result.
pub(super) fn raw_options(common: &Common) -> &[String] {
    let Common {
        options,
        timeout: _,
        deadline: _,
        priority: _,
    } = common;
    options
}

impl Describer {
    /// `options` must have been read with the code's typed ones.
    pub(super) fn code(&mut self, code: &Code, options: PreprocessorOptions) -> Result<()> {
        let Code {
            source,
            headers,
            typed_options: _,
        } = code;
        self.source("source", source, limits::SOURCE_BYTES)?;
        self.headers(source, headers)?;

        let PreprocessorOptions {
            mut include_dirs,
            system_include_dirs,
            macros,
            pre_includes,
        } = options;
        let first = self.identity.folders.len() + include_dirs.len();
        let positions = first..first + system_include_dirs.len();
        self.identity.system_folders.extend(positions);
        include_dirs.extend(system_include_dirs);
        for definition in macros.into_list() {
            let setting = format!("macro {}", definition.name());
            self.set(&setting, &definition.as_option());
            self.add_to_digest(&matches!(definition, Macro::Typed { .. }));
        }
        if !include_dirs.is_empty() {
            // The key counts them once those that change nothing have been left out.
            self.insert("include folders", &include_dirs.len().to_string());
        }
        for path in include_dirs {
            self.identity.folders.push(Folder {
                path,
                is_searched: true,
            });
        }
        for (position, name) in pre_includes.iter().enumerate() {
            let setting = format!("pre-include {}", position + 1);
            if Path::new(name).is_absolute() {
                let file_name = self.input_file(name.as_ref());
                self.set(&format!("{setting} file"), &file_name);
            } else {
                self.set(&setting, name);
            }
        }
        Ok(())
    }

    fn headers(&mut self, source: &Source, headers: &[(String, Bytes)]) -> Result<()> {
        let mut by_name = BTreeMap::new();
        for (name, bytes) in headers {
            by_name.insert(normalised(name), (name, bytes));
            if by_name.len() > limits::HEADERS {
                return Err(limits::too_many(name, limits::HEADERS, "headers"));
            }
        }
        let mut size = match source {
            Source::Memory(_, bytes) => bytes.len(),
            Source::File(_) => 0,
        };
        for (name, bytes) in by_name.values() {
            size += bytes.len();
            let so_far = format_args!("the source with its headers, at {name},");
            limits::check_size(so_far, size, limits::SOURCE_BYTES)?;
        }
        // A source in memory has the headers in memory beside it, so there its folder matters.
        if let Source::Memory(name, _) = source
            && !headers.is_empty()
        {
            self.add_to_digest(name);
        }
        for (plain_name, (name, bytes)) in by_name {
            self.text(&format!("header {plain_name}"), name, bytes);
            self.add_to_digest(name);
        }
        Ok(())
    }

    /// One in memory is refused if it is past `limit`.
    pub(super) fn source(&mut self, role: &str, source: &Source, limit: u64) -> Result<()> {
        let name = match source {
            Source::Memory(name, bytes) => {
                limits::check_size(name, bytes.len(), limit)?;
                self.text(&format!("{role} in memory"), name, bytes);
                name.clone()
            }
            Source::File(path) => self.input_file(path),
        };
        // The cache keeps track of a folder that gets into the result, so its key needs none.
        self.add_to_digest(&(role, &name[folder_of(&name).len()..]));
        if !self.identity.name.is_empty() {
            self.identity.name += " + ";
        }
        self.identity.name += &name;
        self.insert(role, &name);
        Ok(())
    }

    /// Gives the request's codegen with what `options` add to it.
    pub(super) fn codegen(&mut self, typed: &Codegen, options: &Options) -> Result<Codegen> {
        let codegen = options.codegen(typed)?;
        // The caller passes the archs, the kind of image and its packing on, as the target.
        let Codegen {
            archs: _,
            emit: _,
            packing: _,
            lto,
            relocatable,
            tuning,
        } = codegen;
        let Tuning {
            fast_math,
            line_info,
            debug,
            max_registers,
        } = tuning;
        self.set_list("options", &options.passed);
        self.set_flag("LTO", lto);
        self.set_flag("relocatable", relocatable);
        self.set_flag("fast math", fast_math);
        self.set_flag("line info", line_info);
        self.set_flag("debug", debug);
        if let Some(count) = max_registers {
            self.set("max registers", &count.to_string());
        }
        Ok(codegen)
    }

    pub(super) fn expressions(&mut self, expressions: &[String]) {
        if self.scope.is_empty() {
            self.identity.expressions = expressions.to_vec();
        } else {
            self.set_list("instantiations", expressions);
        }
    }

    /// Has `describe` tell about a link's input at `position`.
    pub(super) fn within_input(
        &mut self,
        position: usize,
        describe: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let outer_length = self.scope.len();
        self.scope += &format!("input {}: ", position + 1);
        describe(self)?;
        self.scope.truncate(outer_length);
        Ok(())
    }

    /// Describes a request that is an input of this one.
    pub(super) fn inner_request(&mut self, request: &Request) -> Result<()> {
        self.identity.has_sources = true;
        if let Some(own) = super::describe(request, self)? {
            self.set_list("archs", &own.archs);
            self.set("emit", own.emit.map_or("", Emit::extension));
        }
        Ok(())
    }

    pub(super) fn set(&mut self, name: &str, value: &str) {
        if !value.is_empty() {
            self.add_to_digest(&(name, value));
            self.insert(name, value);
        }
    }

    pub(super) fn set_flag(&mut self, name: &str, is_on: bool) {
        if is_on {
            self.set(name, "on");
        }
    }

    /// No option, arch or expression that compiles has a line break.
    pub(super) fn set_list(&mut self, name: &str, values: &[String]) {
        self.set(name, &values.join("\n"));
    }

    fn text(&mut self, setting: &str, name: &str, bytes: &Bytes) {
        self.set(setting, &format!("BLAKE3 {}", hex(&text_digest(bytes))));
        self.identity.texts.push((name.to_owned(), bytes.clone()));
    }

    /// Gives the file's name.
    fn input_file(&mut self, path: &Path) -> String {
        let name = path.file_name().unwrap_or_default();
        self.identity.inputs.push(InputFile {
            folder: self.identity.folders.len(),
            name: name.to_owned(),
        });
        self.identity.folders.push(Folder {
            path: path.parent().unwrap_or(path).to_owned(),
            is_searched: false,
        });
        name.to_string_lossy().into_owned()
    }

    fn insert(&mut self, name: &str, value: &str) {
        if !value.is_empty() && self.purpose == Purpose::KeyAndBundles {
            let name = [&self.scope, name].concat();
            self.identity.settings.insert(name, value.to_owned());
        }
    }

    /// Adds `value` to the digest, and to no setting.
    pub(super) fn add_to_digest(&mut self, value: &impl Serialize) {
        let scoped = (&self.scope, value);
        postcard::to_io(&scoped, &mut self.encoded).expect("a vector has room for any value");
    }
}
