//! A text whose compile fails, and whose errors name each instantiation of a kernel that its launchers make.
//!
//! All of the user's host code is kept, to be compiled as if it were device code. That gives many errors, but
//! the front end goes on instantiating templates. Kernels become plain functions, and a kernel template's body
//! becomes an assertion that fails for each instantiation.

use std::collections::HashSet;
use std::ops::Range;

use super::context::Context;
use super::declaration::{Declaration, Function, Template};
use super::edits::Edits;
use super::launches::{self, Call, Launch};
use super::outline::Outline;
use super::tokens::Tokens;
use super::treatment::{self, Form, Need};
use super::{Refusal, Settings, SourceLine, Summary, reach, respell, write};

/// The text of the assertion that an instantiation fails. The template's position in [`Search::kernels`] follows.
pub const KERNEL_MARK: &str = "__rtc_kernel ";
/// The text of the assertion that comes before that, if the template is overloaded. The last template
/// argument of its class is the kernel's type.
pub const TYPE_MARK: &str = "__rtc_type";
/// The text of the assertion that fails each time that a launch is compiled. The first template argument
/// of its function is the launch's position in [`Search::launches`].
pub const REACHED_MARK: &str = "__rtc_reached";
/// Likewise, for each time that the launch's call is then resolved.
pub const RESOLVED_MARK: &str = "__rtc_resolved";

/// A lambda has a type of its own in each instantiation, so the assertions fail anew for each.
///
/// The runtime's functions are those that take a kernel. They instantiate it whatever their other arguments are.
const PRELUDE: &str = r#"
template <class> struct __rtc_no { static constexpr bool value = false; };
template <int, class _Lambda> void __rtc_reached(_Lambda) { static_assert(__rtc_no<_Lambda>::value, "__rtc_reached"); }
template <int, class _Lambda> void __rtc_resolved(_Lambda) { static_assert(__rtc_no<_Lambda>::value, "__rtc_resolved"); }
template <class _Local, class _Type> struct __rtc_type { static_assert(__rtc_no<_Local>::value, "__rtc_type"); };
#define _RTC_TAKES_KERNEL(NAME, ...) template <class... _Types> cudaError_t NAME(__VA_ARGS__, ...);
#define _RTC_KERNEL void (*)(_Types...)
_RTC_TAKES_KERNEL(cudaFuncSetAttribute, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaFuncSetCacheConfig, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaFuncSetSharedMemConfig, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaFuncGetAttributes, void*, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaGetKernel, void*, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaLaunchKernel, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaLaunchCooperativeKernel, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaLaunchKernelEx, const void*, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaOccupancyAvailableDynamicSMemPerBlock, void*, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, void*, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, void*, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaOccupancyMaxActiveClusters, void*, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaOccupancyMaxPotentialClusterSize, void*, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaOccupancyMaxPotentialBlockSize, void*, void*, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaOccupancyMaxPotentialBlockSizeWithFlags, void*, void*, _RTC_KERNEL)
_RTC_TAKES_KERNEL(cudaOccupancyMaxPotentialBlockSizeVariableSMem, void*, void*, _RTC_KERNEL)
#if __cplusplus >= 201703L
template <class _Type> struct __rtc_argument { static constexpr _Type get() { return _Type(); } };
template <class _Type> struct __rtc_argument<_Type&> { static _Type object; static constexpr _Type& get() { return object; } };
template <class _Result, class... _Types> constexpr int __rtc_call(_Result (*function)(_Types...), int) {
    return void(function(__rtc_argument<_Types>::get()...)), 0;
}
template <class _Type> constexpr int __rtc_call(_Type, long) { return 0; }
template <auto _Value> constexpr int __rtc_describe(int) { return __rtc_call(_Value, 0); }
#else
template <int> constexpr int __rtc_describe(int) { return 0; }
#endif
static_assert(false, "this text is never compiled into code");
"#;

/// What to compile, and what the marks in its errors stand for.
#[derive(Debug)]
pub struct Search {
    /// The text, with `#line` directives that lead to the original files.
    pub text: String,
    /// The definitions of kernel templates.
    pub kernels: Vec<KernelTemplate>,
    /// The launches of what may be a template, and the calls of host templates that lead to one.
    pub launches: Vec<Launch>,
}

/// The definition of a kernel template.
#[derive(Debug)]
pub struct KernelTemplate {
    /// Its name, without any scope.
    pub name: String,
    /// Where its definition starts.
    pub at: SourceLine,
    /// Whether a parameter takes its type from its argument, so that `1` and `1u` differ.
    pub has_auto_parameter: bool,
}

/// Makes the text that finds the instantiations of the preprocessed `text`.
pub fn search(text: &str, settings: &Settings<'_>) -> Result<Search, Refusal> {
    let tokens = Tokens::new(text)?;
    let declarations = Outline::read(&tokens, settings.is_system_file)?;
    let context = Context::new(&tokens, &declarations, settings);
    let kernel_names = launches::kernel_template_names(&declarations);

    let mut treatments = treatment::of_all(&tokens, &declarations, &context, settings);
    for (declaration, treatment) in declarations.iter().zip(&mut treatments) {
        if declaration.is_users {
            treatment.need = Need::Always;
            treatment.owner = None;
            treatment.host_statements.clear();
            treatment.form = form_of(declaration, &tokens, &kernel_names);
        }
    }
    let is_kept = reach::kept(&tokens, &declarations, &treatments, &[]).is_kept;
    let mut marker = Marker {
        tokens: &tokens,
        edits: Edits::new(tokens.len(), &declarations, &treatments, &is_kept),
        launchers: launches::launcher_names(&tokens, &declarations, &kernel_names),
        plain_kernels: context.kernels.difference(&kernel_names).copied().collect(),
        overloaded: overloaded_names(&declarations),
        kernels: Vec::new(),
        launches: Vec::new(),
    };
    for (declaration, treatment) in declarations.iter().zip(&treatments) {
        if declaration.is_users {
            marker.mark(declaration, treatment.form);
        }
    }

    let Marker {
        mut edits,
        kernels,
        launches,
        ..
    } = marker;
    let settings = Settings {
        default_device: true,
        ..*settings
    };
    let summary = &mut Summary::default();
    // A host's class may have a layout that NVRTC cannot give. The real compile refuses it if that matters.
    if respell::for_reference(
        &tokens,
        &declarations,
        &context,
        &settings,
        &mut edits,
        summary,
    )
    .is_err()
    {
        respell::fix_annotations(&tokens, &mut edits);
    }
    Ok(Search {
        text: PRELUDE.to_owned() + &write::text(&tokens, &edits, text.len()),
        kernels,
        launches,
    })
}

/// The names that several function templates have, as a kernel and its launcher may.
fn overloaded_names<'a>(declarations: &[Declaration<'a>]) -> HashSet<&'a str> {
    let mut seen = HashSet::new();
    let mut overloaded = HashSet::new();
    for declaration in declarations {
        if declaration.template == Template::Generic
            && declaration.is_function_definition()
            && let Some(&name) = declaration.names.first()
            && !seen.insert(name)
        {
            overloaded.insert(name);
        }
    }
    overloaded
}

/// Device code loses its body, unless a type, a constant or an instantiation of a kernel may come from that.
fn form_of(declaration: &Declaration<'_>, tokens: &Tokens<'_>, kernels: &HashSet<&str>) -> Form {
    let Some(Function {
        definition: Some(definition),
        has_deduced_type,
        ..
    }) = declaration.function()
    else {
        return Form::Whole;
    };
    let specifiers = declaration.specifiers;
    let is_only_device_code = specifiers.device
        && !specifiers.host
        && !specifiers.is_constexpr
        && !has_deduced_type
        && !launches::mentions_any(declaration, tokens, kernels);
    if declaration.is_kernel() || is_only_device_code {
        Form::Prototype(definition)
    } else {
        Form::Whole
    }
}

struct Marker<'m, 'a> {
    tokens: &'m Tokens<'a>,
    edits: Edits,
    launchers: HashSet<&'a str>,
    plain_kernels: HashSet<&'a str>,
    overloaded: HashSet<&'a str>,
    kernels: Vec<KernelTemplate>,
    launches: Vec<Launch>,
}

impl<'a> Marker<'_, 'a> {
    fn mark(&mut self, declaration: &Declaration<'a>, form: Form) {
        let definition = declaration
            .function()
            .and_then(|function| function.definition);
        if declaration.is_kernel() {
            self.drop_attributes(
                declaration.tokens.start..definition.unwrap_or(declaration.tokens.end),
            );
        }
        if let Form::Prototype(definition) = form {
            let mut body = String::new();
            if launches::is_kernel_template(declaration) {
                body = self.body_of_kernel(declaration);
            }
            self.edits
                .insertions
                .insert(definition, format!("{{ {body} }}"));
            return;
        }
        for index in declaration.own_tokens() {
            if let Some(call) = Call::launch_at(self.tokens, index) {
                self.edits.is_dropped[call.configuration.clone()].fill(true);
                if !self.plain_kernels.contains(call.name) {
                    self.watch(&call);
                }
            } else if definition.is_some_and(|definition| definition < index)
                && let Some(call) = Call::statement_at(self.tokens, index, declaration.tokens.end)
                && self.launchers.contains(call.name)
            {
                self.watch(&call);
            }
        }
    }

    fn drop_attributes(&mut self, range: Range<usize>) {
        for index in range {
            if let Some(end) = self.tokens.after_attribute(index) {
                self.edits.is_dropped[index..end].fill(true);
            }
        }
    }

    fn body_of_kernel(&mut self, kernel: &Declaration<'a>) -> String {
        let tokens = self.tokens;
        let parameters = kernel.function().unwrap_or_default().parameters;
        let head = kernel.tokens.start..parameters;
        // An error gives a function template without its arguments, unless it is about a call of that function.
        let mut body = String::new();
        for index in head.clone() {
            if self.may_be_value_parameter(index) {
                let name = tokens.text(index);
                body += &format!("{{ constexpr int __rtc_value = ::__rtc_describe<{name}>(0); }} ");
            }
        }
        body += "struct __rtc_local; ";
        let name = kernel.names.first().copied().unwrap_or_default();
        if self.overloaded.contains(name) {
            let parameters = self
                .edits
                .text_of(tokens, parameters..tokens.after(parameters));
            body += &format!(
                "void __rtc_twin{parameters}; ::{TYPE_MARK}<__rtc_local, decltype(&__rtc_twin)> __rtc_twins_type; "
            );
        }
        let position = self.kernels.len();
        self.kernels.push(KernelTemplate {
            name: name.to_owned(),
            at: tokens.source_line(kernel.tokens.start),
            has_auto_parameter: head.clone().any(|index| tokens.text(index) == "auto"),
        });
        body + &format!(
            "static_assert(::__rtc_no<__rtc_local>::value, \"{KERNEL_MARK}{position}\");"
        )
    }

    /// Whether the token may be the name of a template's parameter that is a function's address.
    fn may_be_value_parameter(&self, index: usize) -> bool {
        let tokens = self.tokens;
        let follows_its_type = match tokens.previous(index) {
            "*" | "&" | ">" => true,
            "class" | "typename" | "int" | "bool" | "long" | "unsigned" => false,
            _ => index > 0 && tokens.is_word(index - 1),
        };
        let ends_parameter = matches!(tokens.text(index + 1), "," | ">" | "=" | "(")
            || (tokens.text(index + 1) == ")" && tokens.text(index + 2) == "(");
        tokens.is_word(index) && follows_its_type && ends_parameter && !self.edits.is_dropped[index]
    }

    /// Makes the errors tell how often the call is compiled, and how often that finds a function.
    fn watch(&mut self, call: &Call<'_>) {
        let position = self.launches.len();
        self.launches.push(Launch {
            name: call.name.to_owned(),
            at: self.tokens.source_line(call.tokens.start),
        });
        let before =
            format!("(::{REACHED_MARK}<{position}>([]{{}}), ::{RESOLVED_MARK}<{position}>((");
        self.edits.insert(call.tokens.start, &before);
        self.edits.insert(call.tokens.end, ", []{})))");
    }
}
