//! nvcc's flags among the raw options.
//!
//! Each is translated, left out because it cannot change device code, or refused with what replaces
//! it. An option that the library itself takes is passed on unchanged.

mod fatbin;
mod flags;
mod host;
mod lists;
mod target;
mod warnings;

use self::fatbin::FatbinFlags;
use self::flags::{Flag, SourceFlag};
pub(crate) use self::host::HostFlag;
use self::target::TargetFlags;
pub(in crate::backends) use self::warnings::{with_werror_for, without_warning_flags};
use super::{Library, Options, Parts, check_characters, effects, split};
use crate::includes::macros::Macro;
use crate::includes::unit::PreprocessorOptions;
use crate::request::Codegen;
use crate::{Error, Result};

/// What the flags say that can be applied only once every option has been read.
#[derive(Debug, Default)]
pub(super) struct NvccFlags {
    target: TargetFlags,
    fatbin: FatbinFlags,
    host_words: Vec<String>,
    forwards_to_host_compiler: bool,
}

/// One raw option, whose value may be the word after it.
struct Given<'a, 'next> {
    option: &'a str,
    attached: Option<&'a str>,
    next_word: &'next mut dyn FnMut() -> Option<&'a str>,
}

impl NvccFlags {
    /// Looks ahead through all the `options`, since forwarding also holds for those before its flag.
    pub(super) fn new<'a>(library: Library, mut options: impl Iterator<Item = &'a str>) -> Self {
        let forwards_to_host_compiler = options.any(|option| {
            let found = flags::find(option, library);
            matches!(found, Some((Flag::ForwardToHostCompiler, _)))
        });
        Self {
            forwards_to_host_compiler,
            ..Self::default()
        }
    }

    pub(super) fn apply_target(&self, codegen: &mut Codegen) -> Result<()> {
        self.target.apply(codegen)
    }
}

impl Options {
    /// Returns whether `option` was one of nvcc's flags, and so has been dealt with.
    pub(super) fn add_if_nvcc_flag<'a>(
        &mut self,
        option: &'a str,
        next_word: &mut dyn FnMut() -> Option<&'a str>,
    ) -> Result<bool> {
        if let Some((flag, attached)) = flags::find(option, self.library) {
            let given = Given {
                option,
                attached,
                next_word,
            };
            self.add_flag(flag, given)?;
        } else if self.is_for_host_compiler(option) {
            self.nvcc.host_words.push(option.to_owned());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Puts the preprocessor's options in nvcc's order, in which the host compiler's come first.
    pub(super) fn finish_nvcc_flags(&mut self) -> Result<()> {
        if !self.char_is_signed() {
            host::refuse_signed_char_flag(&self.nvcc.host_words)?;
        }
        let mut host = PreprocessorOptions::default();
        let left_out = host::read(&self.nvcc.host_words, &mut host)?;
        self.host_flags.extend(left_out);
        if self.library != Library::Nvrtc
            && !(host.macros.is_empty() && host.include_dirs.is_empty())
        {
            return Err(only_for_source("-Xcompiler with -D, -U or -I"));
        }
        let own = &mut self.preprocessor;
        for later in std::mem::take(&mut own.macros).into_list() {
            host.macros.set(later);
        }
        own.macros = host.macros;
        own.include_dirs.splice(..0, host.include_dirs);
        own.include_dirs
            .retain(|folder| !own.system_include_dirs.contains(folder));
        Ok(())
    }

    /// CMake has nvcc forward what it does not know, and then writes `-fPIC` with no `-Xcompiler`.
    fn is_for_host_compiler(&self, option: &str) -> bool {
        self.nvcc.forwards_to_host_compiler
            && option.starts_with('-')
            && !option.contains(' ')
            && !effects::is_listed(split(option).name)
            && host::macros_of_host_only(option).is_some()
    }

    fn add_flag(&mut self, flag: Flag, mut given: Given<'_, '_>) -> Result<()> {
        let option = given.option;
        let target = &mut self.nvcc.target;
        match flag {
            Flag::Arch => target.set_arch(given.value()?)?,
            Flag::Code => target.add_codes(given.value()?),
            Flag::GenerateCode => target.add_gencode(given.value()?)?,
            Flag::Image(emit) => {
                given.check_has_no_value()?;
                target.set_emit(emit)?;
            }
            Flag::Ignored | Flag::ForwardToHostCompiler => given.check_has_no_value()?,
            Flag::IgnoredWithValue => _ = given.value()?,
            Flag::IgnoredWithOptions => check_is_one_option(option, given.raw_value()?)?,
            Flag::Machine => {
                if given.value()? != "64" {
                    return Err(refused(option, "Device code is always 64-bit."));
                }
            }
            Flag::Libraries => {
                if !flags::are_host_libraries(given.value()?) {
                    let remedy = "Leave out a library of host code. Give one of device code to a \
                                  `Link` (`rtc link`) as an input.";
                    return Err(refused(option, remedy));
                }
            }
            Flag::HostCompiler => self
                .host_flags
                .extend(HostFlag::of_compiler(given.value()?)),
            Flag::HostOptimisation => self
                .host_flags
                .extend(HostFlag::of_optimisation(given.value()?)),
            Flag::AssemblerOptions => {
                for each in lists::assembler_options(unquoted(given.raw_value()?)) {
                    self.pass(format!("-Xptxas={each}"));
                }
            }
            Flag::Refused(remedy) => return Err(refused(option, remedy)),
            Flag::HostCompilerOptions => self.nvcc.host_words.extend(given.words()?),
            Flag::FatbinOptions => self.nvcc.fatbin.pass_on(given)?,
            Flag::Compression => self.nvcc.fatbin.add(given)?,
            Flag::DeviceLink if self.library == Library::NvJitLink => given.check_has_no_value()?,
            Flag::DeviceLink => return Err(refused(option, "Use a `Link` (`rtc link`).")),
            Flag::WarningsAsErrors => self.add_werror(given)?,
            Flag::Source(flag) if self.library == Library::Nvrtc => {
                self.add_source_flag(flag, given)?;
            }
            Flag::Source(_) => return Err(only_for_source(option)),
        }
        Ok(())
    }

    fn add_source_flag(&mut self, flag: SourceFlag, mut given: Given<'_, '_>) -> Result<()> {
        let option = given.option;
        match flag {
            SourceFlag::Joined if option.contains('=') => self.pass(option.to_owned()),
            SourceFlag::Joined => {
                let flag = option.split(' ').next().unwrap_or(option);
                self.pass(format!("{flag}={}", given.value()?));
            }
            SourceFlag::Renamed(name) => {
                given.check_has_no_value()?;
                self.pass(name.to_owned());
            }
            SourceFlag::Define => self.define(&lists::one_definition(given.raw_value()?)?),
            SourceFlag::Undefine => {
                for name in lists::entries(given.value()?) {
                    self.preprocessor.macros.set(Macro::Undefined(name));
                }
            }
            SourceFlag::PreInclude => {
                let names = lists::entries(given.raw_value()?);
                self.preprocessor.pre_includes.extend(names);
            }
            SourceFlag::ExtendedLambda => {
                given.check_has_no_value()?;
                // The front end is nvcc's, and still has the option that NVRTC does not offer.
                self.pass("-Xcudafe=--extended-lambda".to_owned());
                self.define("__CUDACC_EXTENDED_LAMBDA__");
            }
            SourceFlag::RelaxedConstexpr => {
                given.check_has_no_value()?;
                self.define("__CUDACC_RELAXED_CONSTEXPR__");
            }
            SourceFlag::DefaultStream => match given.value()? {
                "per-thread" => self.define("CUDA_API_PER_THREAD_DEFAULT_STREAM=1"),
                "legacy" | "null" => {}
                _ => return Err(refused(option, "Its value is legacy or per-thread.")),
            },
            SourceFlag::FrontEndOptions => {
                // NVRTC takes one of the front end's options at a time, and their values have commas too.
                let list = unquoted(given.raw_value()?).replace(",--", " --");
                for word in super::split_option_string(&list) {
                    self.pass(format!("-Xcudafe={}", word.trim()));
                }
            }
            SourceFlag::Language => {
                if given.value()? != "cu" {
                    return Err(refused(option, "The only language here is `cu`."));
                }
            }
            SourceFlag::SystemInclude => {
                for folder in lists::entries(unquoted(given.value()?)) {
                    self.preprocessor.system_include_dirs.push(folder.into());
                }
            }
            SourceFlag::TemplateDepth => {
                let Ok(depth) = given.value()?.parse::<u32>() else {
                    return Err(refused(option, "Its value is a number."));
                };
                self.pass(format!("-Xcudafe=--pending_instantiations={depth}"));
            }
        }
        Ok(())
    }

    fn add_werror(&mut self, mut given: Given<'_, '_>) -> Result<()> {
        let kinds = given.value()?;
        warnings::check_kinds(kinds)?;
        if self.library != Library::Nvrtc && !warnings::has_all(kinds) {
            return Err(only_for_source(&format!("-Werror={kinds}")));
        }
        // The words stay as they were given, since they are a part of the cache's key.
        let flag = match split(given.option).name {
            "Werror" => "-Werror",
            _ => "--warning-as-error",
        };
        if given.attached.is_some() {
            self.pass(format!("{flag}={kinds}"));
        } else {
            self.pass(flag.to_owned());
            self.pass(kinds.to_owned());
        }
        Ok(())
    }

    fn define(&mut self, definition: &str) {
        let definition = Macro::Raw(definition.to_owned());
        self.preprocessor.macros.set(definition);
    }
}

impl<'a> Given<'a, '_> {
    /// A value that holds another tool's options.
    fn raw_value(&mut self) -> Result<&'a str> {
        let value = self.attached.or_else(&mut self.next_word);
        let value = value.unwrap_or_default().trim();
        if value.is_empty() {
            return Err(self.needs_value());
        }
        check_characters(value)?;
        Ok(value)
    }

    /// Those options, which nvcc divides at commas and a shell at spaces.
    fn words(&mut self) -> Result<Vec<String>> {
        let mut words = Vec::new();
        for word in unquoted(self.raw_value()?).split([',', ' ', '\t']) {
            if !word.is_empty() {
                words.push(unquoted(word).to_owned());
            }
        }
        Ok(words)
    }

    /// Any other value. An option that is mistaken for one would be lost.
    fn value(&mut self) -> Result<&'a str> {
        let value = self.raw_value()?;
        if value.starts_with('-') {
            return Err(self.needs_value());
        }
        if self.attached.is_some() {
            check_is_one_option(self.option, value)?;
        }
        Ok(value)
    }

    fn check_has_no_value(&self) -> Result<()> {
        match self.attached {
            Some(_) => Err(Error::input(format!(
                "{:?} starts with a flag that takes no value. Give each option by itself.",
                self.option
            ))),
            None => Ok(()),
        }
    }

    fn needs_value(&self) -> Error {
        Error::input(format!("the option {} needs a value", self.option))
    }
}

fn check_is_one_option(option: &str, value: &str) -> Result<()> {
    if super::split_option_string(value).len() > 1 {
        return Err(Error::input(format!(
            "the value of {option:?} holds further options. Give each option by itself."
        )));
    }
    Ok(())
}

/// Build systems quote a value for the shell that nvcc runs its tools in.
fn unquoted(text: &str) -> &str {
    for quote in ['"', '\''] {
        if let Some(rest) = text.strip_prefix(quote)
            && let Some(inside) = rest.strip_suffix(quote)
            && !inside.contains(quote)
        {
            return inside;
        }
    }
    text
}

fn refused(option: &str, remedy: &str) -> Error {
    Error::input(format!("nvcc's {option} cannot be used here. {remedy}"))
}

fn only_for_source(option: &str) -> Error {
    Error::input(format!(
        "{option} is for compiling CUDA C++, and not for IR or a link. Give it to the source's own \
         request, or to `rtc compile --rdc` and link the result."
    ))
}
