//! A text whose compile fails, and whose errors name each instantiation of a kernel that its launchers make.
//!
//! All of the user's host code is kept, to be compiled as if it were device code. That gives many errors, but
//! the front end goes on instantiating templates. Kernels become plain functions, and a kernel template's body
//! becomes an assertion that fails for each instantiation.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::context::Context;
use super::declaration::{Declaration, Function, Kind, Template};
use super::detections::{self, Detections};
use super::edits::Edits;
use super::implicit_calls;
pub use super::implicit_calls::ImplicitLaunches;
use super::launches::{self, Call, Launch, Leads};
use super::measures;
pub use super::measures::Decides;
use super::mentions::{Mention, Mentions, Statement, Usage};
use super::outline::Outline;
use super::specifiers::is_builtin_type;
use super::tokens::Tokens;
use super::treatment::{self, Form, Need};
use super::{Refusal, Settings, SourceLine, Summary, hidden_names, reach, respell, write};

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
/// The text of the assertion that fails if a type that holds a stand-in is measured. The first template argument
/// of its class says what that [`Decides`].
pub const MEASURED_MARK: &str = "__rtc_measured";
/// What stands before the name of a type that a function defines.
pub const LOCAL_PREFIX: &str = "__rtc_local_";
/// With this option the stand-ins for the host's types are huge and not trivial, and what measures them is marked.
/// Without it they are empty.
pub const OTHER_STAND_INS: &str = "-D_RTC_STAND_IN=::__rtc_bulk __rtc_member;";

/// A lambda has a type of its own in each instantiation, so the assertions fail anew for each.
///
/// `__rtc_pass` marks a call as resolved and keeps its type, which the comma operator brings to it unless it is `void`.
///
/// `__rtc_test` measures a type, or what it points to if the test dereferences, and its `type` is the type unchanged.
/// A pointee may be incomplete, and a probe keeps that answer, so tests that dereference have probes of their own.
///
/// The runtime's functions are those that take a kernel. They instantiate it whatever their other arguments are.
const PRELUDE: &str = r#"
template <class> struct __rtc_no { static constexpr bool value = false; };
template <int, class _Lambda> void __rtc_reached(_Lambda) { static_assert(__rtc_no<_Lambda>::value, "__rtc_reached"); }
template <int, class _Lambda> void __rtc_resolved(_Lambda) { static_assert(__rtc_no<_Lambda>::value, "__rtc_resolved"); }
template <int, class _Class> struct __rtc_class_reached { static_assert(__rtc_no<_Class>::value, "__rtc_reached"); };
template <int, class _Class> struct __rtc_class_resolved { static_assert(__rtc_no<_Class>::value, "__rtc_resolved"); };
template <class _Lambda, class _Type = void> struct __rtc_result {};
template <class _Lambda> __rtc_result<_Lambda> __rtc_tag(_Lambda);
template <class _Lambda, class _Type> __rtc_result<_Lambda, _Type> operator,(_Type&&, __rtc_result<_Lambda>);
template <int, class _Lambda, class _Type> _Type __rtc_pass(__rtc_result<_Lambda, _Type>) { static_assert(__rtc_no<_Lambda>::value, "__rtc_resolved"); }
template <class _Local, class _Type> struct __rtc_type { static_assert(__rtc_no<_Local>::value, "__rtc_type"); };
template <class _Function> void __rtc_take(_Function*);
struct alignas(64) __rtc_bulk { __rtc_bulk(); __rtc_bulk(const __rtc_bulk&); virtual ~__rtc_bulk(); char bytes[1ull << 36]; };
#ifdef _RTC_STAND_IN
#define _RTC_PROBE(...) __VA_ARGS__
#define _RTC_OPEN (
#define _RTC_CLOSE )
#else
#define _RTC_PROBE(...)
#define _RTC_STAND_IN
#endif
typedef decltype(sizeof(0)) __rtc_size_t;
template <int _Decides, class> struct __rtc_measured { static_assert(_Decides < -2, "__rtc_measured"); };
template <int _Decides, __rtc_size_t _Size, bool = _Size >= sizeof(__rtc_bulk)> struct __rtc_size { static constexpr __rtc_size_t value = _Size; };
template <int _Decides, __rtc_size_t _Size> struct __rtc_size<_Decides, _Size, true> : __rtc_measured<_Decides, void> { static constexpr __rtc_size_t value = _Size; };
template <__rtc_size_t _Size> struct __rtc_size<-2, _Size, true> : __rtc_measured<-2, void> { static __rtc_size_t value; };
template <int, class _Type, bool = false, class = void> struct __rtc_probe { typedef _Type type; };
template <int _Decides, class _Type, bool _FollowsPointers> struct __rtc_probe<_Decides, _Type, _FollowsPointers, decltype(void(sizeof(_Type)))> : __rtc_size<_Decides, sizeof(_Type)> { typedef _Type type; };
template <int _Decides, class _Type> using __rtc_probed = typename __rtc_probe<_Decides, _Type>::type;
template <bool _FollowsPointers, class _Type> struct __rtc_test : __rtc_probe<-1, _Type, _FollowsPointers> {};
template <class _Type> struct __rtc_test<true, _Type*> : __rtc_test<true, _Type> { typedef _Type* type; };
template <class _Type> struct __rtc_test<true, _Type* const> : __rtc_test<true, _Type> { typedef _Type* const type; };
template <class _Type> struct __rtc_test<true, _Type&> : __rtc_test<true, _Type> { typedef _Type& type; };
template <bool _FollowsPointers, class _Type> using __rtc_tested = typename __rtc_test<_FollowsPointers, _Type>::type;
template <bool _FollowsPointers, class _Type> constexpr __rtc_tested<_FollowsPointers, _Type>&& __rtc_probed_object(_Type&& object) noexcept { return static_cast<_Type&&>(object); }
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
    /// The launches of what may be a template, and the other uses of templates that lead to one.
    pub launches: Vec<Watched>,
    /// The launches that a host library's own code may make.
    pub implicit: ImplicitLaunches,
    /// The names that mean something else once the unnamed namespace before them is left out.
    pub hidden_names: HashSet<String>,
    /// Whether the user's code asks for a layout or a trait, which a stand-in would answer wrongly.
    pub measures_types: bool,
}

/// A use of a template, which is marked each time that it is compiled.
#[derive(Debug)]
pub struct Watched {
    /// What is used, and where.
    pub launch: Launch,
    /// The line on which the use ends.
    pub last_line: u32,
    /// Whether it is marked when it is resolved too. If not, only an error on its lines shows that it failed.
    pub has_resolved_mark: bool,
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
    let launchers = launches::launcher_names(&tokens, &declarations, &kernel_names);
    let leads = Leads::new(&tokens, &declarations, |word| {
        kernel_names.contains(word) || launchers.contains(word)
    });
    let mut marker = Marker {
        leads: &leads,
        own_names: HashSet::from_iter(
            declarations
                .iter()
                .filter(|each| each.is_users)
                .flat_map(|each| each.names.iter().copied()),
        ),
        has_generic_callee: false,
        has_detection: false,
        repeated_names: detections::repeated_names(&tokens, &declarations),
        declarations: &declarations,
        tokens: &tokens,
        edits: Edits::new(tokens.len(), &declarations, &treatments, &is_kept),
        launchers: &launchers,
        mentions: Mentions::new(&tokens, &declarations, &kernel_names, &launchers, &leads),
        plain_kernels: context.kernels.difference(&kernel_names).copied().collect(),
        overloaded: launches::overloaded_names(&tokens, &declarations),
        kernels: Vec::new(),
        launches: Vec::new(),
    };
    let mut mentions = Vec::new();
    for (declaration, treatment) in declarations.iter().zip(&treatments) {
        let has_body = declaration.is_users && treatment.form == Form::Whole;
        mentions.push(if has_body {
            marker.mentions.of(declaration)
        } else {
            Vec::new()
        });
    }
    marker.watch_call_operators();
    marker.has_generic_callee |= mentions
        .iter()
        .flatten()
        .any(|each| each.usage == Usage::GenericLambda);
    for ((declaration, treatment), mentions) in declarations.iter().zip(&treatments).zip(&mentions)
    {
        if declaration.is_users {
            marker.mark(declaration, treatment.form, mentions);
        } else if declaration.kind == Kind::Assertion {
            marker.mark_stand_in(declaration);
        }
    }

    let Marker {
        mut edits,
        kernels,
        launches,
        has_detection,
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
        implicit: ImplicitLaunches::new(&tokens, &declarations, &leads),
        hidden_names: hidden_names::in_unnamed_namespaces(&tokens, &declarations),
        measures_types: has_detection
            || tokens
                .of_user(settings.is_system_file)
                .into_iter()
                .flatten()
                .any(|index| measures_type(&tokens, index)),
    })
}

/// Whether the token may ask for the layout or a trait of a class.
fn measures_type(tokens: &Tokens<'_>, index: usize) -> bool {
    match tokens.text(index).trim_matches('_') {
        "sizeof" | "alignof" => !is_builtin_type(tokens.text(index + 2)),
        "INTADDR" => true,
        _ if measures::is_concept(tokens, index) => true,
        "is_same" | "is_same_v" => false,
        word => {
            let is_trait = ["is_", "has_", "alignment_of"]
                .iter()
                .any(|start| word.starts_with(start));
            is_trait && matches!(tokens.text(index + 1), "<" | "(") || word.ends_with("offsetof")
        }
    }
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
    declarations: &'m [Declaration<'a>],
    edits: Edits,
    launchers: &'m HashSet<&'a str>,
    leads: &'m Leads,
    own_names: HashSet<&'a str>,
    /// Whether a generic lambda or a call operator leads to a launch, so that any template may call it.
    has_generic_callee: bool,
    /// Whether a test of the user's own has a probe.
    has_detection: bool,
    repeated_names: HashSet<&'a str>,
    mentions: Mentions<'m, 'a>,
    plain_kernels: HashSet<&'a str>,
    overloaded: HashSet<&'a str>,
    kernels: Vec<KernelTemplate>,
    launches: Vec<Watched>,
}

impl<'a> Marker<'_, 'a> {
    fn mark(&mut self, declaration: &Declaration<'a>, form: Form, mentions: &[Mention<'a>]) {
        let definition = declaration
            .function()
            .and_then(|function| function.definition);
        if declaration.is_kernel() {
            self.drop_attributes(
                declaration.tokens.start..definition.unwrap_or(declaration.tokens.end),
            );
        }
        // Each launch is listed before the probes are added, since those in its template arguments name it.
        let mut calls = Vec::new();
        for index in declaration.own_tokens().filter(|_| form == Form::Whole) {
            let launch = Call::launch_at(self.tokens, index);
            if let Some(call) = launch.or_else(|| self.launchers_call(declaration, index)) {
                let is_plain =
                    !call.configuration.is_empty() && self.plain_kernels.contains(call.name);
                let position = (!is_plain).then(|| self.add_launch(call.name, &call.tokens, true));
                calls.push((call, position));
            }
        }
        self.add_probes(declaration, &calls);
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
        hidden_names::rename_local_types(self.tokens, declaration, &mut self.edits);
        let starts = HashSet::<_>::from_iter(calls.iter().map(|(call, _)| call.tokens.start));
        let is_watched = |mention: &Mention<'_>| {
            starts.contains(&mention.tokens.start)
                && self
                    .launchers_call(declaration, mention.tokens.start)
                    .is_some_and(|call| call.name == mention.name)
        };
        let mentions = Vec::from_iter(mentions.iter().filter(|each| !is_watched(each)));
        let repeats = Vec::from_iter(mentions.iter().map(|mention| self.repeat(mention)));
        for (mention, &(position, _)) in mentions.iter().zip(&repeats).rev() {
            self.mark_in_place(mention, position);
        }
        for (call, position) in calls {
            if !call.configuration.is_empty() {
                self.edits.erase(call.configuration.clone());
            }
            if let Some(position) = position {
                self.watch(&call, position);
            }
        }
        for (mention, (_, marks)) in mentions.iter().zip(repeats).rev() {
            if let Some(statement) = mention.statement {
                self.insert_first(statement.start(), &marks);
            }
        }
    }

    /// Marks each instantiation of a class whose call operator leads to a launch, and each of that operator.
    /// If the first are more, then a host library may be what calls it.
    fn watch_call_operators(&mut self) {
        let declarations = self.declarations;
        let tokens = self.tokens;
        let mut operators: HashMap<&str, (Launch, Vec<usize>)> = HashMap::new();
        for declaration in declarations {
            if launches::is_call_operator(tokens, declaration)
                && let Some((class, launch)) =
                    implicit_calls::launch_of_member(tokens, declaration, declarations, self.leads)
                && let Some(body) = declaration
                    .function()
                    .and_then(|function| function.definition)
                && tokens.text(body) == "{"
            {
                let (_, bodies) = operators.entry(class).or_insert((launch, Vec::new()));
                bodies.push(body);
            }
        }
        if operators.is_empty() {
            return;
        }
        self.has_generic_callee = true;
        let live = launches::live_bodies(tokens, declarations)
            .into_iter()
            .flatten();
        let live_words = HashSet::<_>::from_iter(live.map(|index| tokens.text(index)));
        for declaration in declarations.iter().filter(|each| each.is_users) {
            if let Some(class) = &declaration.class
                && let Some(name) = class.name
                && let Some((launch, bodies)) = operators.get(name)
                && (declaration.template == Template::Generic || live_words.contains(name))
                && bodies
                    .iter()
                    .any(|body| class.members.contains(body) || *body > class.members.end)
            {
                let position = self.add(launch.clone(), launch.at.line, true);
                let mark = |kind| {
                    format!(
                        "static_assert(sizeof(::__rtc_class_{kind}<{position}, {name}>), \"\");"
                    )
                };
                self.edits.insert(class.members.end, &mark("reached"));
                for &body in bodies {
                    self.start_body_with(body, &mark("resolved"));
                }
            }
        }
    }

    /// `calls` are the declaration's launches and calls of launchers, each with its position if it is watched.
    fn add_probes(&mut self, declaration: &Declaration<'a>, calls: &[(Call<'a>, Option<usize>)]) {
        let tokens = self.tokens;
        let Range { start, end } = declaration.tokens;
        if declaration.kind == Kind::Assertion {
            return;
        }
        let mut launch_of = HashMap::new();
        for (call, position) in calls {
            if let Some(position) = *position
                && !call.configuration.is_empty()
            {
                launch_of.extend(
                    (call.tokens.start..call.configuration.start).map(|index| (index, position)),
                );
            }
        }
        // No constant and no type can come out of a plain function's body.
        let mut body = end..end;
        if let Some(function) = declaration.function()
            && !function.has_deduced_type
            && !declaration.specifiers.is_constexpr
        {
            body.start = function.definition.unwrap_or(end);
        }
        let can_launch =
            self.has_generic_callee || self.leads.first_in(tokens, body.clone()).is_some();
        let mut assertion_end = start;
        let mut detections =
            Detections::new(tokens, declaration, self.declarations, &self.repeated_names);
        for index in declaration.own_tokens() {
            if tokens.text(index) == "static_assert" {
                assertion_end = tokens.after(index + 1);
            }
            let decides = match launch_of.get(&index) {
                _ if index < assertion_end || self.edits.is_dropped[index] => continue,
                Some(&position) => Decides::Launch(position),
                None if !body.contains(&index) => Decides::Anything,
                None if can_launch => Decides::OnlyAsConstant,
                None => continue,
            };
            self.has_detection |= detections.probe(tokens, index, &mut self.edits);
            measures::probe(tokens, index, decides, &self.own_names, &mut self.edits);
        }
    }

    /// The statement at `index`, if that is only a call of a launcher.
    fn launchers_call(&self, declaration: &Declaration<'a>, index: usize) -> Option<Call<'a>> {
        if index <= declaration.function()?.definition? {
            return None;
        }
        let call = Call::statement_at(self.tokens, index, declaration.tokens.end)?;
        self.launchers.contains(call.name).then_some(call)
    }

    /// A stand-in is known by the assertion that it fails.
    fn mark_stand_in(&mut self, assertion: &Declaration<'a>) {
        let start = assertion.tokens.start;
        if !self.edits.is_dropped[start]
            && assertion
                .own_tokens()
                .any(|index| self.tokens.text(index) == "__rtc_never")
        {
            self.edits.insert(start, "_RTC_STAND_IN");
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
    fn watch(&mut self, call: &Call<'_>, position: usize) {
        let before =
            format!("(::{REACHED_MARK}<{position}>([]{{}}), ::{RESOLVED_MARK}<{position}>((");
        self.insert_first(call.tokens.start, &before);
        self.edits.insert(call.tokens.end, ", []{})))");
    }

    /// A mention's position, and the code that does the same for it before its statement. That never runs, so
    /// that a `constexpr` function stays one.
    fn repeat(&mut self, mention: &Mention<'_>) -> (usize, String) {
        let tokens = self.tokens;
        let Range { start, end } = mention.tokens;
        let position = match self.leads.first_in(tokens, start..end) {
            Some(launch) if mention.usage == Usage::GenericLambda => {
                let line = launch.at.line;
                self.add(launch, line, true)
            }
            _ => self.add_launch(mention.name, &mention.tokens, mention.usage != Usage::Other),
        };
        let text = |range| self.edits.text_of(tokens, range);
        let resolved = match mention.usage {
            Usage::Instance => Some(format!("::__rtc_take({})", text(start..end))),
            // A `new` has its type even if no constructor is found.
            Usage::Call { .. } if tokens.text(start) == "new" => Some(format!(
                "{}, decltype(({}, 0))()",
                text(start..end),
                text(start + 1..end)
            )),
            Usage::Call { variable: None } => Some(text(start..end)),
            Usage::Call {
                variable: Some(name),
            } => Some(text(start..name) + &text(name + 1..end)),
            Usage::CallInPlace | Usage::GenericLambda | Usage::Other => None,
        };
        let mut marks = format!("::{REACHED_MARK}<{position}>([]{{}})");
        if let Some(text) = resolved {
            marks += &format!(", ::{RESOLVED_MARK}<{position}>(({text}, []{{}}))");
        }
        let code = match mention.statement {
            Some(Statement::InBlock(_)) => format!("if (false) {{ {marks}; }}"),
            Some(Statement::Body(_)) => format!("if (false) {{ {marks}; }} else"),
            Some(Statement::Variable(_)) => {
                format!("static void __rtc_mention_{position}() {{ {marks}; }}")
            }
            None => String::new(),
        };
        (position, code)
    }

    /// Marks what is not repeated. The mark for `position` shows that the front end did not skip it.
    fn mark_in_place(&mut self, mention: &Mention<'_>, position: usize) {
        let Range { start, end } = mention.tokens;
        let arrived = format!("::{RESOLVED_MARK}<{position}>([]{{}})");
        if mention.usage == Usage::GenericLambda {
            self.start_body_with(start, &format!("if (false) {{ {arrived}; }}"));
        } else if mention.usage == Usage::CallInPlace {
            // A pack expansion has many calls for one statement, so they are counted apart.
            let call = self.add_launch(mention.name, &mention.tokens, true);
            let before =
                format!("({arrived}, ::{REACHED_MARK}<{call}>([]{{}}), ::__rtc_pass<{call}>((");
            self.insert_first(start, &before);
            self.insert_first(end, ", ::__rtc_tag([]{}))))");
        }
    }

    fn add_launch(&mut self, name: &str, tokens: &Range<usize>, has_resolved_mark: bool) -> usize {
        let launch = Launch {
            name: name.to_owned(),
            at: self.tokens.source_line(tokens.start),
        };
        self.add(
            launch,
            self.tokens.place(tokens.end - 1).line,
            has_resolved_mark,
        )
    }

    fn add(&mut self, launch: Launch, last_line: u32, has_resolved_mark: bool) -> usize {
        self.launches.push(Watched {
            launch,
            last_line,
            has_resolved_mark,
        });
        self.launches.len() - 1
    }

    /// The brace is written again, so that the marks of the first statement come after `code`.
    fn start_body_with(&mut self, brace: usize, code: &str) {
        if self.edits.is_dropped[brace] {
            self.edits.insert(brace, code);
        } else {
            self.edits.replace(brace..brace + 1, format!("{{ {code}"));
        }
    }

    fn insert_first(&mut self, index: usize, text: &str) {
        let insertion = self.edits.insertions.entry(index).or_default();
        *insertion = format!("{text} {insertion}");
    }
}
