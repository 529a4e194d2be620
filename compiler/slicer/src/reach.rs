//! Which declarations the kernels reach.
//!
//! Every identifier in kept text is a mention. It keeps the members of that name in every kept class, and the
//! system files' declarations of that name in any scope. Of the user's other declarations, it keeps those that
//! [`lookup`](super::lookup) finds.

use std::collections::{HashMap, HashSet, VecDeque};

use super::assertions::Trial;
use super::context::Names;
use super::declaration::{Declaration, Kind, Role, Template};
use super::hollow::{Hollow, is_unevaluating};
use super::locals::template_parameters;
use super::lookup::{Lookup, Site, Use};
use super::scopes::Scopes;
use super::specifiers::is_builtin_type;
use super::streams;
use super::tokens::Tokens;
use super::treatment::{Form, Need, STREAMS, Treatment};
use crate::lexer::{Lexer, Token};

/// The language looks these up by itself, for a range-based `for`, a structured binding or a braced list.
const IMPLICIT_FUNCTIONS: [&str; 3] = ["begin", "end", "get"];
const IMPLICIT_CLASSES: [&str; 3] = ["tuple_size", "tuple_element", "initializer_list"];
const IMPLICIT_MEMBERS: [&str; 5] = ["begin", "end", "get", "value", "type"];

/// The compiler calls these by itself, and a program may define its own.
const RUNTIME_FUNCTIONS: [&str; 4] = ["malloc", "free", "vprintf", "__assertfail"];

/// After one of these, as after `)`, an arrow may lead to a return type instead of a member.
const WORDS_BEFORE_TRAILING_TYPE: [&str; 9] = [
    "const",
    "volatile",
    "noexcept",
    "mutable",
    "constexpr",
    "consteval",
    "static",
    "__restrict",
    "__restrict__",
];

/// The words that an assertion may have although no kept text has them, besides the built-in types.
const ASSERTION_KEYWORDS: [&str; 6] = [
    "static_assert",
    "sizeof",
    "alignof",
    "decltype",
    "true",
    "false",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mention {
    /// After `.` or `->`, where only a member can be meant.
    OfMember,
    OfAnything,
}

/// How a name has been mentioned so far, at the most.
#[derive(Clone, Copy)]
struct Mentions {
    mention: Mention,
    usage: Use,
}

/// What is kept. Both lists have an entry for each declaration.
pub(super) struct Kept {
    pub(super) is_kept: Vec<bool>,
    /// The position of the declaration that needs it, unless it is kept for its own sake.
    pub(super) kept_by: Vec<Option<usize>>,
}

#[derive(Clone)]
struct Reach<'r, 'a> {
    tokens: &'r Tokens<'a>,
    declarations: &'r [Declaration<'a>],
    treatments: &'r [Treatment<'a>],
    hollow: &'r Hollow<'a>,
    scopes: &'r Scopes<'a>,
    lookup: Lookup<'r, 'a>,
    /// For each name, the declarations that any mention of it keeps.
    declaring: HashMap<&'r str, Vec<usize>>,
    /// For each name, the declarations that have it for their owner, their stream or their [gate](Self::gate).
    waiting: HashMap<&'r str, Vec<usize>>,
    /// The using-declarations that wait for a stream.
    stream_usings: HashSet<usize>,
    /// For each name, the assertions that are kept as soon as a declaration of it is.
    assertions: HashMap<&'r str, Vec<usize>>,
    members: Vec<Vec<usize>>,
    mentions: HashMap<&'r str, Mentions>,
    /// For each name, how much is kept of the classes that may have it.
    kept_classes: HashMap<&'r str, Use>,
    /// The declarations that may have come to be needed. Taking the oldest first keeps the chains short.
    candidates: VecDeque<usize>,
    /// For each declaration, the most that a mention may need of it.
    wanted: Vec<Use>,
    /// For each declaration, the use that it is kept for.
    provided: Vec<Use>,
    /// Whether kept code may look into the parameters of host functions that it does not name.
    inspects_parameters: bool,
    /// The declaration whose words are being mentioned.
    current: Option<usize>,
    kept_by: Vec<Option<usize>>,
    is_kept: Vec<bool>,
}

pub(super) fn kept<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
    treatments: &[Treatment<'a>],
    expressions: &[String],
) -> Kept {
    let tags = tags_for_namespaces(tokens, declarations);
    let hollow = Hollow::new(tokens, declarations, treatments);
    let scopes = Scopes::new(tokens, declarations, &tags, &hollow.left_out_names);
    let mut reach = Reach::new(tokens, declarations, treatments, &hollow, &scopes);
    for (position, tags) in tags.iter().enumerate() {
        reach.add(position, tags);
    }
    for name in IMPLICIT_CLASSES {
        reach.mention_anywhere(name, usize::MAX);
    }
    for name in IMPLICIT_MEMBERS {
        reach.mention(name, Mention::OfMember, Use::Call);
    }
    for expression in expressions {
        reach.mention_expression(expression);
    }
    for pragma in &tokens.pragmas {
        if pragma.names_its_subject() {
            reach.mention_all_in(pragma.words(), usize::MAX);
        }
    }
    reach.keep_what_is_needed();
    reach.keep_assertions_that_need_nothing();
    reach.keep_users_assertions();
    Kept {
        is_kept: reach.is_kept,
        kept_by: reach.kept_by,
    }
}

/// For each declaration, the classes that it may be the first to declare for the namespace around it.
fn tags_for_namespaces<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
) -> Vec<Vec<&'a str>> {
    let mut global_tags = HashSet::new();
    let mut all_tags = Vec::new();
    for declaration in declarations {
        let mut tags = tags_in(declaration, tokens);
        tags.retain(|tag| !global_tags.contains(tag));
        // A lambda in an initialiser has a scope of its own.
        if declaration.is_global
            && !matches!(declaration.kind, Kind::Variable { .. } | Kind::Doubtful)
        {
            global_tags.extend(tags.iter().copied());
        }
        // The name of a nested class or of a friend hides nothing outside its class.
        if !tags.is_empty() && (declaration.defines_type || declaration.kind == Kind::Type) {
            let own_types: Names<'_> = declaration.names.iter().copied().collect();
            tags.retain(|tag| !own_types.contains(tag));
        }
        all_tags.push(tags);
    }
    all_tags
}

impl<'r, 'a> Reach<'r, 'a> {
    fn new(
        tokens: &'r Tokens<'a>,
        declarations: &'r [Declaration<'a>],
        treatments: &'r [Treatment<'a>],
        hollow: &'r Hollow<'a>,
        scopes: &'r Scopes<'a>,
    ) -> Self {
        let count = declarations.len();
        let namespaces = &scopes.namespaces;
        Self {
            tokens,
            declarations,
            treatments,
            hollow,
            scopes,
            lookup: Lookup::new(tokens, declarations, scopes, hollow),
            declaring: HashMap::new(),
            waiting: HashMap::new(),
            stream_usings: streams::waiting_using_declarations(
                tokens,
                declarations,
                treatments,
                namespaces,
            ),
            assertions: HashMap::new(),
            members: vec![Vec::new(); count],
            mentions: HashMap::new(),
            kept_classes: HashMap::new(),
            candidates: (0..count).collect(),
            wanted: vec![Use::Nothing; count],
            provided: vec![Use::Nothing; count],
            inspects_parameters: false,
            current: None,
            kept_by: vec![None; count],
            is_kept: vec![false; count],
        }
    }

    /// Notes what the declaration waits for.
    fn add(&mut self, position: usize, tags: &[&'a str]) {
        let declaration = &self.declarations[position];
        let goes_by_name = !declaration.is_users || self.scopes.homes[position].is_none();
        for name in &declaration.names {
            if goes_by_name {
                self.declaring.entry(name).or_default().push(position);
            }
            let is_implicit = match declaration.kind {
                // A structured binding only calls a `get` that is a template.
                Kind::Function(_) if *name == "get" && declaration.is_users => {
                    declaration.template != Template::None
                }
                Kind::Function(_) | Kind::UsingDeclaration => IMPLICIT_FUNCTIONS.contains(name),
                _ => false,
            };
            if is_implicit || (RUNTIME_FUNCTIONS.contains(name) && declaration.specifiers.device) {
                self.wanted[position] = Use::Call;
            }
        }
        if !declaration.is_users {
            // A mention of a tag also keeps the classes that its declaration is in.
            for tag in tags {
                let declaring = self.declaring.entry(tag).or_default();
                let mut next = Some(position);
                while let Some(each) = next {
                    declaring.push(each);
                    next = self.declarations[each].parent;
                }
            }
        }
        if let Some(owner) = self.treatments[position].owner {
            self.waiting.entry(owner).or_default().push(position);
        }
        if let Some(gate) = self.gate(position) {
            self.waiting.entry(gate).or_default().push(position);
        }
        if self.waits_for_stream(position) {
            for stream in STREAMS {
                self.waiting.entry(stream).or_default().push(position);
            }
        }
        if let Some(parent) = declaration.parent {
            self.members[parent].push(position);
        }
    }

    /// A word without whose mention no lookup can come to this host function of the user's. That is the suffix of a
    /// literal operator, or else the outermost namespace, which whatever is kept in it mentions too.
    fn gate(&self, position: usize) -> Option<&'a str> {
        let declaration = &self.declarations[position];
        let treatment = &self.treatments[position];
        let is_cut = treatment.need != Need::Always || treatment.form != Form::Whole;
        if !(declaration.is_users && treatment.is_host_function && is_cut)
            || declaration.parent.is_some()
            || declaration.qualifier.is_some()
        {
            return None;
        }
        let function = declaration.function()?;
        let last = function.parameters - 1;
        let is_literal_operator = function.role == Role::Operator
            && (self.tokens.is_literal(last) || self.tokens.is_literal(last - 1));
        if is_literal_operator {
            return suffix_of(self.tokens.text(last));
        }
        // NVRTC's own header has classes in `std`, which argument-dependent lookup may start from.
        let outermost = self.scopes.namespaces.outermost_around(position);
        outermost.filter(|&name| name != "std")
    }

    fn waits_for_stream(&self, position: usize) -> bool {
        self.treatments[position].need == Need::Stream
            || (self.declarations[position].is_doubtful() && self.stream_usings.contains(&position))
    }

    fn want(&mut self, position: usize, usage: Use) {
        if self.wanted[position] >= usage {
            return;
        }
        let before = self.use_to_provide(position);
        self.wanted[position] = usage;
        let is_new = !self.is_kept[position] && self.kept_by[position].is_none();
        if (is_new || self.use_to_provide(position) > before) && self.current != Some(position) {
            self.kept_by[position] = self.current;
        }
        self.candidates.push_back(position);
    }

    fn want_what_was_found(&mut self) {
        while let Some((position, usage)) = self.lookup.found.pop() {
            self.want(position, usage);
        }
    }

    /// Keeps the declarations that go by their name alone.
    fn mention(&mut self, name: &'r str, mention: Mention, usage: Use) {
        let mut most = Mentions { mention, usage };
        if let Some(earlier) = self.mentions.get(name) {
            if earlier.mention >= mention && earlier.usage >= usage {
                return;
            }
            most.mention = mention.max(earlier.mention);
            most.usage = usage.max(earlier.usage);
        }
        self.mentions.insert(name, most);
        for position in self.declaring.get(name).cloned().unwrap_or_default() {
            let declaration = &self.declarations[position];
            let may_be_member = declaration.parent.is_some() || declaration.qualifier.is_some();
            if may_be_member || most.mention == Mention::OfAnything {
                self.want(position, most.usage);
            }
        }
        if let Some(waiting) = self.waiting.get(name) {
            self.candidates.extend(waiting);
        }
    }

    /// Keeps every declaration of `name` that could be meant at the index `before`, whatever its scope.
    fn mention_anywhere(&mut self, name: &'r str, before: usize) {
        self.mention(name, Mention::OfAnything, Use::Everything);
        self.lookup.anywhere(name, before);
        self.lookup.functions(name, Use::Everything);
        self.want_what_was_found();
    }

    fn mention_all_in(&mut self, text: &'r str, before: usize) {
        for token in Lexer::new(text) {
            if let Token::Word(word) = token {
                self.mention_anywhere(word, before);
            }
        }
    }

    fn mention_expression(&mut self, text: &'r str) {
        let Ok(expression) = Tokens::new(text) else {
            return self.mention_all_in(text, usize::MAX);
        };
        for index in 0..expression.len() {
            if expression.is_word(index) {
                let usage = self.use_at(&expression, index);
                self.mention(expression.text(index), Mention::OfAnything, usage);
                self.lookup.in_expression(&expression, index, usage);
            }
        }
        self.want_what_was_found();
    }

    fn is_mentioned(&self, name: &str, at_least: Mention) -> bool {
        self.mentions
            .get(name)
            .is_some_and(|mentions| mentions.mention >= at_least)
    }

    fn keep_what_is_needed(&mut self) {
        while let Some(position) = self.candidates.pop_front() {
            if self.provided[position] < self.use_to_provide(position) && self.is_needed(position) {
                self.keep(position);
            }
        }
    }

    /// This is [`Use::Name`] for a hollow class and for a prototype that may name those.
    fn use_to_provide(&self, position: usize) -> Use {
        let wanted = self.wanted[position];
        let treatment = &self.treatments[position];
        let declaration = &self.declarations[position];
        let is_prototype = treatment.is_host_function
            && declaration.is_users
            && (treatment.form != Form::Whole || !declaration.is_function_definition());
        // A constructor has no address, so a mention of its class can only call it.
        let role = declaration.function().map(|function| function.role);
        let is_only_called = wanted <= Use::Call || role == Some(Role::Special);
        if (self.hollow.is_possible[position] && wanted <= Use::Name)
            || (is_prototype && is_only_called && !self.inspects_parameters)
        {
            Use::Name
        } else {
            Use::Everything
        }
    }

    fn is_needed(&self, position: usize) -> bool {
        let declaration = &self.declarations[position];
        let treatment = &self.treatments[position];
        if let Some(parent) = declaration.parent {
            let is_hollow = self.provided[parent] == Use::Name;
            if !self.is_kept[parent] || (is_hollow && self.hollow.is_left_out[position]) {
                return false;
            }
        }
        let gate = self.gate(position);
        if !self.has_owner(position)
            || gate.is_some_and(|gate| !self.is_mentioned(gate, Mention::OfMember))
        {
            return false;
        }
        let is_named = self.wanted[position] > Use::Nothing;
        if self.waits_for_stream(position) {
            let mut streams = STREAMS.iter();
            return is_named
                || streams.any(|stream| self.is_mentioned(stream, Mention::OfAnything));
        }
        match treatment.need {
            Need::Always | Need::Kernel => true,
            // An assertion and an operator have no names, but may declare a class in passing.
            Need::Name | Need::AllMentioned | Need::Stream => is_named,
            Need::Never => false,
        }
    }

    /// Whether the class is kept that this defines a member of, if there is one.
    fn has_owner(&self, position: usize) -> bool {
        let declaration = &self.declarations[position];
        let treatment = &self.treatments[position];
        let Some(owner) = treatment.owner else {
            return true;
        };
        if !declaration.is_users {
            return self.is_mentioned(owner, Mention::OfAnything);
        }
        let may_be_left_out = treatment.is_host_function
            && declaration.template == Template::None
            && declaration
                .function()
                .is_some_and(|function| !function.has_deduced_type);
        match self.kept_classes.get(owner) {
            Some(Use::Name) => !may_be_left_out,
            kept => kept.is_some(),
        }
    }

    fn keep(&mut self, position: usize) {
        let provided = self.use_to_provide(position);
        let declaration = &self.declarations[position];
        let treatment = &self.treatments[position];
        self.provided[position] = provided;
        self.is_kept[position] = true;
        if treatment.need != Need::Name {
            self.kept_by[position] = declaration.parent;
        }
        self.current = Some(position);
        self.candidates.extend(&self.members[position]);
        self.name_assertions_about(position);
        if let Some(name) = declaration.class.as_ref().and_then(|class| class.name) {
            self.note_class(name, provided);
        } else if declaration.kind == Kind::Type {
            for name in &declaration.names {
                self.note_class(name, Use::Name);
            }
        }
        if let Some(outermost) = self.scopes.namespaces.outermost_around(position) {
            self.mention(outermost, Mention::OfMember, Use::Nothing);
        }
        // A system file's declaration may be kept by a name that cannot mean it.
        if declaration.is_users || treatment.need != Need::Name {
            self.lookup.redeclarations(position);
        }
        // With C's linkage, the definition may be in another namespace.
        if declaration.is_users
            && declaration.specifiers.device
            && !declaration.is_function_definition()
        {
            for name in &declaration.names {
                self.lookup.functions(name, Use::Call);
            }
        }
        match treatment.form {
            Form::Whole => self.mention_words(position, declaration.tokens.end),
            Form::Prototype(definition) => self.mention_words(position, definition),
            Form::EmptyNamespace => {}
        }
        self.want_what_was_found();
        self.current = None;
    }

    fn note_class(&mut self, name: &'r str, provided: Use) {
        let most = self.kept_classes.entry(name).or_insert(Use::Nothing);
        if *most < provided {
            *most = provided;
            self.candidates
                .extend(self.waiting.get(name).into_iter().flatten());
        }
    }

    /// Mentions the declaration's own words before the index `end`.
    fn mention_words(&mut self, position: usize, end: usize) {
        let tokens = self.tokens;
        let declaration = &self.declarations[position];
        let mut mere_names = HashSet::new();
        if self.provided[position] == Use::Name {
            mere_names = self.hollow.names_in(tokens, declaration);
        }
        let site = Site::new(position);
        let mut replaced = self.treatments[position].host_statements.iter().peekable();
        for index in declaration.own_tokens().take_while(|&index| index < end) {
            replaced.next_if(|statement| statement.end <= index);
            let is_replaced = replaced.peek().is_some_and(|next| next.start <= index);
            if tokens.is_literal(index)
                && let Some(suffix) = suffix_of(tokens.text(index))
            {
                self.mention(suffix, Mention::OfMember, Use::Nothing);
            }
            if !tokens.is_word(index) || is_replaced {
                continue;
            }
            let usage = if mere_names.contains(&index) {
                Use::Name
            } else {
                self.use_at(tokens, index)
            };
            let mention = self.mention_at(index);
            self.mention(tokens.text(index), mention, usage);
            if mention == Mention::OfAnything {
                self.lookup.at(&site, index, usage);
            }
            if declaration.is_doubtful() {
                self.note_class(tokens.text(index), Use::Everything);
            }
        }
        if declaration.is_users
            && !self.inspects_parameters
            && may_inspect_parameters(tokens, declaration, end)
        {
            self.inspects_parameters = true;
            self.candidates.extend(0..self.declarations.len());
        }
        // `#pragma unroll` takes any constant expression.
        if declaration.class.is_none() {
            for pragma in tokens.pragmas_before(declaration.tokens.start + 1..end) {
                self.mention_all_in(pragma.words(), pragma.before);
            }
        }
    }

    fn use_at(&self, tokens: &Tokens<'_>, index: usize) -> Use {
        if self.hollow.is_only_qualifier(tokens, index) {
            Use::Name
        } else if tokens.text(index + 1) == "(" && !has_braced_argument(tokens, index + 1) {
            Use::Call
        } else {
            Use::Everything
        }
    }

    /// In `a.B::c` and `a.B<int>::c`, `B` may be a class from any scope.
    fn mention_at(&self, index: usize) -> Mention {
        let tokens = self.tokens;
        let is_access = match tokens.previous(index) {
            "." => true,
            "->" => {
                index >= 2
                    && tokens.is_word(index - 2)
                    && !WORDS_BEFORE_TRAILING_TYPE.contains(&tokens.text(index - 2))
            }
            _ => false,
        };
        if is_access && !matches!(tokens.text(index + 1), "::" | "<") {
            Mention::OfMember
        } else {
            Mention::OfAnything
        }
    }

    /// Keeps each assertion of the user's that names anything kept, with all that it needs, unless
    /// that may be something of the host's.
    fn keep_users_assertions(&mut self) {
        let mut assertions = Vec::new();
        for (position, declaration) in self.declarations.iter().enumerate() {
            let is_waiting = self.treatments[position].need == Need::AllMentioned;
            if declaration.is_users && is_waiting && !self.is_kept[position] {
                assertions.push(position);
            }
        }
        if assertions.is_empty() {
            return;
        }
        let mut with_all = self.clone();
        for &position in &assertions {
            with_all.keep(position);
        }
        with_all.keep_what_is_needed();
        let trial = Trial {
            tokens: self.tokens,
            declarations: self.declarations,
            treatments: self.treatments,
            is_kept: &self.is_kept,
            would_be_kept: &with_all.is_kept,
            is_mentioned: &|word| self.is_mentioned(word, Mention::OfMember),
        };
        let needs_host = trial.needs_host();

        assertions.retain(|&position| !needs_host[position]);
        for position in assertions {
            for index in self.declarations[position].own_tokens() {
                let word = self.tokens.text(index);
                self.assertions.entry(word).or_default().push(position);
            }
        }
        for position in 0..self.declarations.len() {
            if self.is_kept[position] {
                self.name_assertions_about(position);
            }
        }
        self.keep_what_is_needed();
    }

    fn name_assertions_about(&mut self, position: usize) {
        let declaration = &self.declarations[position];
        if self.assertions.is_empty() || declaration.parent.is_some() {
            return;
        }
        for name in &declaration.names {
            for assertion in self.assertions.remove(name).unwrap_or_default() {
                self.want(assertion, Use::Everything);
            }
        }
    }

    /// Keeps each assertion that is about nothing but kept declarations.
    fn keep_assertions_that_need_nothing(&mut self) {
        // The names that may mean something that is mentioned, but is not there in full.
        let mut lacking = Names::new();
        for (position, declaration) in self.declarations.iter().enumerate() {
            let has_scope = declaration.is_users && self.scopes.homes[position].is_some();
            if self.treatments[position].form == Form::EmptyNamespace
                || (has_scope && self.provided[position] != Use::Everything)
            {
                lacking.extend(&declaration.names);
            }
        }
        for (position, declaration) in self.declarations.iter().enumerate() {
            if self.treatments[position].need != Need::AllMentioned {
                continue;
            }
            let mut words = declaration.own_tokens();
            self.is_kept[position] |= words.all(|index| {
                let word = self.tokens.text(index);
                let is_keyword = is_builtin_type(word) || ASSERTION_KEYWORDS.contains(&word);
                let is_kept =
                    self.is_mentioned(word, Mention::OfAnything) && !lacking.contains(word);
                !self.tokens.is_word(index) || is_keyword || is_kept
            });
        }
    }
}

/// The `_km` of `1_km` or of `"a"_km`.
fn suffix_of(literal: &str) -> Option<&str> {
    let after_quotes = literal.rsplit('"').next()?;
    let start = after_quotes.find('_')?;
    Some(&after_quotes[start..])
}

/// A braced list converts to a class by its members, and by constructors that a hollow class lacks.
fn has_braced_argument(tokens: &Tokens<'_>, opening: usize) -> bool {
    let mut index = opening + 1;
    while index < tokens.partner(opening) {
        if tokens.text(index) == "{" && matches!(tokens.previous(index), "(" | ",") {
            return true;
        }
        index = tokens.after(index);
    }
    false
}

/// Whether the declaration could tell a hollow class from a whole one through a constructor or an operator, which
/// it need not name. That takes a conversion to any type, or an unevaluated braced list or operator's address.
fn may_inspect_parameters(tokens: &Tokens<'_>, declaration: &Declaration<'_>, end: usize) -> bool {
    if let Some(function) = declaration.function()
        && function.role == Role::Operator
    {
        let mut head = declaration.tokens.start..function.parameters;
        let keyword = head.find(|&index| tokens.text(index) == "operator");
        let target = keyword.map(|index| tokens.text(index + 1));
        let mut parameters = template_parameters(tokens, declaration).into_iter();
        if parameters.any(|(index, _)| Some(tokens.text(index)) == target) {
            return true;
        }
    }
    let mut operand_end = 0;
    for index in declaration.own_tokens().take_while(|&index| index < end) {
        if index >= operand_end {
            if tokens.is_word(index) && is_unevaluating(tokens, index) {
                operand_end = tokens.after(index + 1);
                if tokens.text(index) == "requires" && tokens.text(operand_end) == "{" {
                    operand_end = tokens.after(operand_end);
                }
            }
            continue;
        }
        match (tokens.previous(index), tokens.text(index)) {
            ("(" | "," | "=" | "[", "{") if tokens.text(index + 1) != "}" => return true,
            ("::", "operator") => return true,
            _ => {}
        }
    }
    false
}

/// Each `A` of a `struct A` outside a function's body. That declares `A`, unless one is in sight.
pub(super) fn tags_in<'a>(declaration: &Declaration<'_>, tokens: &Tokens<'a>) -> Vec<&'a str> {
    let definition = declaration
        .function()
        .and_then(|function| function.definition);
    let end = definition.unwrap_or(declaration.tokens.end);
    let mut tags = Vec::new();
    // The index of each `<` and `(` that is still open.
    let mut open = Vec::new();
    for index in declaration.own_tokens().take_while(|&index| index < end) {
        match tokens.text(index) {
            "<" | "(" => open.push(index),
            ">" if open.last().is_some_and(|&last| tokens.text(last) == "<") => _ = open.pop(),
            ")" => open.truncate(open.partition_point(|&each| each < tokens.partner(index))),
            keyword @ ("struct" | "class" | "union") => {
                let name = tokens.skip_attributes(index + 1);
                let next = tokens.text(name + 1);
                let is_in_head = open
                    .last()
                    .is_some_and(|&last| tokens.previous(last) == "template");
                let is_template_parameter =
                    is_in_head && keyword == "class" && matches!(next, "," | ">" | "=");
                let was_declared_before = matches!(next, "::" | "<");
                if tokens.is_word(name) && !is_template_parameter && !was_declared_before {
                    tags.push(tokens.text(name));
                }
            }
            _ => {}
        }
    }
    tags
}
