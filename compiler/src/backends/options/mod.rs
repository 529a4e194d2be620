//! A request's raw options, read for what the rest of this crate must know about them.

mod effects;
mod nvcc;

pub(crate) use self::nvcc::HostFlag;
use self::nvcc::NvccFlags;
pub(super) use self::nvcc::{with_werror_for, without_warning_flags};
use crate::includes::macros::Macro;
use crate::includes::unit::PreprocessorOptions;
use crate::model::not_cached::NotCached;
use crate::request::{Codegen, Setting, TypedOption};
use crate::{Error, Result};

/// These set the sign of a plain `char`. They are for NVRTC's front end, and NVIDIA does not document them.
pub(crate) const SIGNED_CHAR: &str = "-Xcudafe=--signed_chars";
pub(crate) const UNSIGNED_CHAR: &str = "-Xcudafe=--unsigned_chars";

#[derive(Debug, Default)]
pub(crate) struct Options {
    pub(crate) preprocessor: PreprocessorOptions,
    /// The other raw options, which go to the library as they are.
    pub(crate) passed: Vec<String>,
    pub(crate) lto: bool,
    pub(super) host_flags: Vec<HostFlag>,
    /// Set if an option may read or write a file, which a cached result would not do.
    pub(super) not_cached: Option<NotCached>,
    library: Library,
    nvcc: NvccFlags,
}

/// Whose options they are. One name may mean different things to two libraries.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Library {
    #[default]
    Nvrtc,
    Nvvm,
    NvJitLink,
    OpenCl,
}

/// An option, taken apart.
struct Parts<'a> {
    /// Without its dashes. A word that is no option is the value of the one before, and has no name.
    name: &'a str,
    value: Option<&'a str>,
}

impl Options {
    /// Reads the `raw` options, and applies each of the `typed` ones at its place among them.
    pub(crate) fn read(raw: &[String], typed: &[TypedOption]) -> Result<Self> {
        let words = raw.iter().map(String::as_str).enumerate();
        Self::read_words(Library::Nvrtc, words, typed)
    }

    /// Likewise, but one of the `raw` strings may hold several options.
    pub(crate) fn read_for_opencl(raw: &[String], typed: &[TypedOption]) -> Result<Self> {
        let mut words = Vec::new();
        for (position, text) in raw.iter().enumerate() {
            for word in split_option_string(text) {
                words.push((position, word));
            }
        }
        Self::read_words(Library::OpenCl, words.into_iter(), typed)
    }

    /// Each word comes with the position of the raw option that it is from.
    fn read_words<'a>(
        library: Library,
        words: impl Iterator<Item = (usize, &'a str)> + Clone,
        typed: &[TypedOption],
    ) -> Result<Self> {
        let mut words = words
            .map(|(position, word)| (position, word.trim()))
            .filter(|(_, word)| !word.is_empty());
        let mut options = Self {
            library,
            nvcc: NvccFlags::new(library, words.clone().map(|(_, word)| word)),
            ..Self::default()
        };
        let mut typed = typed.iter().peekable();
        while let Some((position, option)) = words.next() {
            while let Some(earlier) = typed.next_if(|typed| typed.raw_before <= position) {
                options.add_typed(&earlier.setting)?;
            }
            options.add_raw(option, || Some(words.next()?.1))?;
        }
        for later in typed {
            options.add_typed(&later.setting)?;
        }
        options.finish_nvcc_flags()?;
        Ok(options)
    }

    /// Reads the options of a library that has no preprocessor.
    pub(crate) fn read_for_ir(library: Library, raw: &[String]) -> Result<Self> {
        let words = raw.iter().map(String::as_str).enumerate();
        Self::read_words(library, words, &[])
    }

    /// The request's `typed` settings, with the archs, the kind of image and the LTO that these
    /// options ask for.
    pub(crate) fn codegen(&self, typed: &Codegen) -> Result<Codegen> {
        let mut codegen = typed.clone();
        codegen.lto |= self.lto;
        codegen.packing = self.packing(typed.tuning.debug)?;
        self.nvcc.apply_target(&mut codegen)?;
        Ok(codegen)
    }

    /// Whether an option with one of these names is passed, other than with the value `false`.
    pub(super) fn has(&self, names: &[&str]) -> bool {
        for (position, option) in self.passed.iter().enumerate() {
            let Parts { name, value } = split(option);
            let next_word = self.passed.get(position + 1).map(String::as_str);
            if names.contains(&name) && value.or(next_word) != Some("false") {
                return true;
            }
        }
        false
    }

    /// Unless an option sets it, `char` has the sign that it has on this machine.
    fn char_is_signed(&self) -> bool {
        let mut is_signed = std::ffi::c_char::MIN != 0;
        for option in &self.passed {
            match option.as_str() {
                SIGNED_CHAR => is_signed = true,
                UNSIGNED_CHAR => is_signed = false,
                _ => {}
            }
        }
        is_signed
    }

    fn add_typed(&mut self, setting: &Setting) -> Result<()> {
        match setting {
            Setting::IncludeDir(folder) => self.preprocessor.include_dirs.push(folder.clone()),
            Setting::Define { name, value } => {
                let definition = Macro::Typed {
                    name: name.clone(),
                    value: value.clone(),
                };
                definition.check()?;
                self.preprocessor.macros.set(definition);
            }
        }
        Ok(())
    }

    /// `next_word` gives the value of an option that has none attached.
    fn add_raw<'a>(
        &mut self,
        option: &'a str,
        mut next_word: impl FnMut() -> Option<&'a str>,
    ) -> Result<()> {
        check_characters(option)?;
        if self.add_if_nvcc_flag(option, &mut next_word)? {
            return Ok(());
        }
        let parts = split(option);
        let value = || match parts.value.or_else(next_word) {
            Some(value) if !value.is_empty() => check_characters(value).map(|()| value.to_owned()),
            _ => Err(Error::input(format!("the option {option} needs a value"))),
        };
        let preprocessor = &mut self.preprocessor;
        match parts.name {
            "I" | "include-path" => preprocessor
                .include_dirs
                .push(without_quotes(&value()?).into()),
            "maxrregcount" if parts.value.is_none() => self.pass(format!("{option}={}", value()?)),
            "dlto" | "dlink-time-opt" | "gen-lto" | "lto" => self.lto = true,
            // Any other library's have been read as nvcc's flags.
            "include" | "pre-include" => preprocessor.pre_includes.push(value()?),
            "D" | "define-macro" => preprocessor.macros.set(opencl_definition(value()?)?),
            "U" | "undefine-macro" => preprocessor.macros.set(Macro::Undefined(value()?)),
            "arch" | "gpu-architecture" | "optix-ir" | "ptx" => {
                return Err(Error::input(format!(
                    "{option} is not for OpenCL. Pick a device with `device` (`--device`)."
                )));
            }
            _ => self.pass(option.to_owned()),
        }
        Ok(())
    }

    fn pass(&mut self, option: String) {
        if self.not_cached.is_none() && effects::may_have_effects(&option) {
            let option = option.clone();
            self.not_cached = Some(NotCached::OptionWithEffects { option });
        }
        self.passed.push(option);
    }
}

/// Options as `rtc` takes them.
pub(super) fn as_strs(options: &[String]) -> Vec<&str> {
    options.iter().map(String::as_str).collect()
}

/// `list` has spaces between its names.
pub(super) fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// An option's name, without its dashes, and the value that is attached to it.
pub(super) fn name_and_value(option: &str) -> (&str, Option<&str>) {
    let Parts { name, value } = split(option);
    (name, value)
}

/// Whether one of `options` has this name, whatever its value.
pub(super) fn has_named(options: &[String], name: &str) -> bool {
    options.iter().any(|option| split(option).name == name)
}

/// Those of `options` that are for ptxas, and the limit on registers, as ptxas spells them.
pub(super) fn for_assembler(options: &[String], max_registers: Option<u32>) -> Vec<String> {
    let mut words = Vec::new();
    if let Some(count) = max_registers {
        words.push(format!("-maxrregcount={count}"));
    }
    for option in options {
        let Parts { name, value } = split(option);
        match (name, value) {
            ("maxrregcount", Some(count)) => words.push(format!("-maxrregcount={count}")),
            ("Xptxas", Some(word)) => words.push(word.to_owned()),
            _ => {}
        }
    }
    words
}

/// `options` as libNVVM takes them. It has no assembler, but its optimiser heeds a limit on registers.
pub(super) fn for_libnvvm(options: &[String], max_registers: Option<u32>) -> Vec<String> {
    let mut limit = max_registers.map(|count| count.to_string());
    let mut own = Vec::new();
    for option in options {
        let Parts { name, value } = split(option);
        match name {
            "maxrregcount" => limit = value.map(str::to_owned),
            "Xptxas" => {}
            _ => own.push(option.clone()),
        }
    }
    if let Some(count) = limit
        && !has_named(&own, "maxreg")
    {
        own.push(format!("-maxreg={count}"));
    }
    own
}

/// A driver would divide a value at its spaces, unless it is in quotes. So such a macro is defined in the
/// source, as a typed one is.
fn opencl_definition(text: String) -> Result<Macro> {
    if let Some((name, value)) = text.split_once('=')
        && value.contains(char::is_whitespace)
        && without_quotes(value) == value
        && without_quotes(&text) == text
    {
        let definition = Macro::Typed {
            name: name.to_owned(),
            value: value.to_owned(),
        };
        definition.check()?;
        return Ok(definition);
    }
    Ok(Macro::Raw(text))
}

/// The options in `text`, which OpenCL's users are used to writing as one string. A new one starts at
/// a dash after white space, outside quotes.
fn split_option_string(text: &str) -> Vec<&str> {
    let mut options = Vec::new();
    let mut start = 0;
    let mut is_quoted = false;
    for (at, character) in text.char_indices() {
        if character == '"' {
            is_quoted = !is_quoted;
        } else if character == '-' && !is_quoted && text[..at].ends_with(char::is_whitespace) {
            options.push(&text[start..at]);
            start = at;
        }
    }
    options.push(&text[start..]);
    options
}

fn without_quotes(text: &str) -> &str {
    let inside = text
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    inside.unwrap_or(text)
}

fn check_characters(option: &str) -> Result<()> {
    if option.contains(['\0', '\n']) {
        return Err(Error::input(format!(
            "the option {option:?} has a NUL or a line break"
        )));
    }
    Ok(())
}

fn split(option: &str) -> Parts<'_> {
    let Some(body) = option.strip_prefix('-') else {
        return Parts {
            name: "",
            value: Some(option),
        };
    };
    if body.starts_with(['I', 'D', 'U']) {
        let (name, rest) = body.split_at(1);
        let value = rest.strip_prefix('=').unwrap_or(rest).trim_start();
        return Parts {
            name,
            value: (!value.is_empty()).then_some(value),
        };
    }
    let body = body.trim_start_matches('-');
    match body.split_once(['=', ' ']) {
        Some((name, value)) => Parts {
            name,
            value: Some(value),
        },
        None => Parts {
            name: body,
            value: None,
        },
    }
}
