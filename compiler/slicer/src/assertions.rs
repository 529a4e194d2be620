//! Which of the user's assertions can be kept with all that they need.
//!
//! An assertion may need a host type, a host variable, or a name that the stand-ins for the host's
//! headers lack. nvcc checks it and NVRTC cannot, so to keep it would fail a right program. It is set
//! aside with the host code, and so is one for which that is in doubt.

use std::collections::HashMap;

use super::context::Names;
use super::declaration::{Declaration, Kind};
use super::layouts::built_in_alignment;
use super::specifiers::is_builtin_type;
use super::tokens::Tokens;
use super::treatment::{Form, Need, Treatment};

/// The stand-in for each host type has an assertion that names this.
const MARK_OF_HOST_TYPE: &str = "__rtc_never";

/// The keywords and attributes that NVRTC takes, besides the built-in types.
const KEYWORDS: &str = "\
    __INTADDR__ __alignof__ __attribute__ __builtin_offsetof __restrict__ alignas aligned alignof always_inline \
    break case class const const_cast consteval constexpr continue decltype default delete device do else enum \
    explicit false final for friend host if inline mutable nodiscard noexcept not nullptr operator or override \
    packed private protected public reinterpret_cast requires return sizeof static static_assert static_cast \
    struct switch template this true typedef typename union using virtual volatile while";

/// The text as it would be if every assertion of the user's were kept.
pub(super) struct Trial<'r, 'a> {
    pub(super) tokens: &'r Tokens<'a>,
    pub(super) declarations: &'r [Declaration<'a>],
    pub(super) treatments: &'r [Treatment<'a>],
    /// What is kept without the assertions.
    pub(super) is_kept: &'r [bool],
    pub(super) would_be_kept: &'r [bool],
    /// Whether the text that is kept without the assertions has a word.
    pub(super) is_mentioned: &'r dyn Fn(&str) -> bool,
}

/// What the declarations of a trial say about each name.
#[derive(Default)]
struct Vocabulary<'a> {
    keywords: Names<'a>,
    declared: Names<'a>,
    declared_by_system: Names<'a>,
    host_types: Names<'a>,
    /// The functions that cannot run while the program is compiled.
    run_time_functions: Names<'a>,
}

impl<'a> Trial<'_, 'a> {
    /// Says for each declaration whether it, or anything that it needs, may need the host.
    pub(super) fn needs_host(&self) -> Vec<bool> {
        let vocabulary = self.vocabulary();
        let mut needs_host = vec![false; self.declarations.len()];
        let mut users: HashMap<&str, Vec<usize>> = HashMap::new();
        let mut pending = Vec::new();
        // The names that each class's head declares, which are its template's parameters.
        let mut parameters = HashMap::new();
        for (position, declaration) in self.declarations.iter().enumerate() {
            if !declaration.is_users || !self.would_be_kept[position] {
                continue;
            }
            let (mut words, locals) = self.words_of(position);
            if declaration.class.is_some() {
                parameters.insert(declaration.tokens.start, locals);
            }
            for class in declaration.enclosing_classes(self.declarations) {
                if let Some(names) = parameters.get(&class.tokens.start) {
                    words.retain(|&index| !names.contains(self.tokens.text(index)));
                }
            }
            if self.needs_host_itself(position, &words, &vocabulary) {
                pending.push(position);
            }
            for index in words {
                users
                    .entry(self.tokens.text(index))
                    .or_default()
                    .push(position);
            }
        }
        while let Some(position) = pending.pop() {
            if needs_host[position] {
                continue;
            }
            needs_host[position] = true;
            let declaration = &self.declarations[position];
            let treatment = &self.treatments[position];
            match declaration.parent {
                // Whatever keeps the class may keep this member.
                Some(class) if !self.is_kept[class] || treatment.need == Need::Always => {
                    pending.push(class);
                }
                _ => {
                    for name in declaration.names.iter().chain(&treatment.owner) {
                        pending.extend(users.remove(name).unwrap_or_default());
                    }
                }
            }
        }
        needs_host
    }

    fn vocabulary(&self) -> Vocabulary<'a> {
        let mut vocabulary = Vocabulary {
            keywords: KEYWORDS.split(' ').collect(),
            ..Vocabulary::default()
        };
        for (position, declaration) in self.declarations.iter().enumerate() {
            if !self.would_be_kept[position] && declaration.kind != Kind::Namespace {
                continue;
            }
            let names = &declaration.names;
            vocabulary.declared.extend(names);
            if declaration.function().is_some() && !declaration.specifiers.is_constexpr {
                vocabulary.run_time_functions.extend(names);
            }
            if declaration.is_users {
                continue;
            }
            vocabulary.declared_by_system.extend(names);
            let mut words = declaration
                .own_tokens()
                .map(|index| self.tokens.text(index));
            match declaration.kind {
                Kind::Assertion if words.any(|word| word == MARK_OF_HOST_TYPE) => {
                    if let Some(class) = declaration.enclosing_classes(self.declarations).last() {
                        vocabulary.host_types.extend(&class.names);
                    }
                }
                Kind::Alias | Kind::Type
                    if declaration.parent.is_none()
                        && words.any(|word| vocabulary.host_types.contains(word)) =>
                {
                    vocabulary.host_types.extend(names);
                }
                _ => {}
            }
        }
        vocabulary
    }

    /// The kept words of a declaration that refer to something outside it, and the names that it
    /// declares for itself, such as its parameters.
    fn words_of(&self, position: usize) -> (Vec<usize>, Names<'a>) {
        let tokens = self.tokens;
        let declaration = &self.declarations[position];
        let end = match self.treatments[position].form {
            Form::Whole => declaration.tokens.end,
            Form::Prototype(definition) => definition,
            Form::EmptyNamespace => declaration.tokens.start,
        };
        let mut words: Vec<_> = declaration
            .own_tokens()
            .take_while(|&index| index < end)
            .collect();
        words.retain(|&index| tokens.is_word(index));
        let mut locals = Names::from_iter(declaration.names.iter().copied());
        for &index in &words {
            if self.follows_type(index) {
                locals.insert(tokens.text(index));
            }
        }
        words.retain(|&index| {
            tokens.previous(index) == "::" || !locals.contains(tokens.text(index))
        });
        (words, locals)
    }

    /// Whether the word at `index` is surely being declared, as in `int n` and `class T,`.
    fn follows_type(&self, index: usize) -> bool {
        let tokens = self.tokens;
        match tokens.previous(index) {
            "class" | "typename" => matches!(tokens.text(index + 1), "," | ">" | "="),
            "" => false,
            word => {
                let is_keyword = KEYWORDS.split(' ').any(|each| each == word);
                tokens.is_word(index - 1)
                    && !is_keyword
                    && !matches!(word, "new" | "extern" | "xor")
            }
        }
    }

    fn needs_host_itself(
        &self,
        position: usize,
        words: &[usize],
        vocabulary: &Vocabulary<'a>,
    ) -> bool {
        let tokens = self.tokens;
        let declaration = &self.declarations[position];
        let specifiers = declaration.specifiers;
        let is_new = !self.is_kept[position];
        let mut is_prototype = false;
        let mut must_be_constant = false;
        match declaration.kind {
            Kind::Variable { is_const } if declaration.parent.is_none() || specifiers.is_static => {
                if !is_const && !specifiers.device && !specifiers.shared {
                    return true;
                }
                must_be_constant = is_new && !specifiers.is_constexpr;
            }
            Kind::Function(function) => {
                is_prototype =
                    function.definition.is_none() || self.treatments[position].form != Form::Whole;
                let keeps_host_body = !is_prototype && declaration.is_marked_host(false);
                if is_new && (keeps_host_body || function.may_be_variable && specifiers.is_const) {
                    return true;
                }
            }
            _ => {}
        }
        // The name after `T*` or `A<T>` is not surely being declared, but is if nothing else declares it.
        let mut may_be_locals = Names::new();
        for &index in words {
            let word = tokens.text(index);
            let previous = tokens.previous(index);
            if declaration.kind != Kind::Assertion
                && matches!(previous, "*" | "&" | "&&" | ">" | "...")
            {
                may_be_locals.insert(word);
            }
            let is_built_in = vocabulary.keywords.contains(word)
                || is_builtin_type(word)
                || built_in_alignment(word).is_some();
            let is_known = if previous == "::" && tokens.previous(index - 1) == "std" {
                vocabulary.declared_by_system.contains(word)
            } else {
                is_built_in
                    || vocabulary.declared.contains(word)
                    || may_be_locals.contains(word)
                    || (self.is_mentioned)(word)
                    || matches!(previous, "." | "->")
            };
            let is_host_type =
                vocabulary.host_types.contains(word) && !matches!(previous, "." | "->");
            let is_unknown_call = tokens.text(index + 1) == "("
                && !is_built_in
                && !vocabulary.declared.contains(word);
            if (is_new && !is_known)
                || (is_host_type && !is_prototype)
                || (must_be_constant
                    && (vocabulary.run_time_functions.contains(word) || is_unknown_call))
            {
                return true;
            }
        }
        false
    }
}
