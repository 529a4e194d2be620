//! Giving each class and enum that the kernels lead to a name of its own, in place of its key.

use std::collections::{BTreeMap, HashMap, VecDeque};

use rtc_image::plain_name;

use super::dwarf::own_name;
use super::probes::FullName;
use crate::model::signature::{Signature, Signatures, Type};

struct Namer<'a> {
    full_names: &'a HashMap<String, FullName>,
    inline_namespaces: &'a [String],
    /// The name that each type has got, by its full name or else by its key.
    given: HashMap<String, String>,
    /// How many types have wanted each name.
    uses: HashMap<String, usize>,
    /// The keys whose types have yet to be moved, each with its name.
    pending: VecDeque<(String, String)>,
}

/// `found` has its types under their keys, and `full_names` has what the probes call them.
pub(super) fn named(
    mut kernels: BTreeMap<String, Signature>,
    mut found: Signatures,
    full_names: &HashMap<String, FullName>,
    inline_namespaces: &[String],
) -> Signatures {
    let mut namer = Namer {
        full_names,
        inline_namespaces,
        given: HashMap::new(),
        uses: HashMap::new(),
        pending: VecDeque::new(),
    };
    for kernel in kernels.values_mut() {
        kernel.name = namer.as_written(&kernel.name);
        for parameter in &mut kernel.parameters {
            namer.rename(&mut parameter.ty, &kernel.name, &parameter.name);
        }
    }
    let mut signatures = Signatures {
        kernels,
        ..Signatures::default()
    };
    while let Some((key, name)) = namer.pending.pop_front() {
        if let Some(mut class) = found.classes.remove(&key) {
            for field in &mut class.fields {
                let member = match field.name.as_str() {
                    "" => &format!("anonymous_at_{}", field.offset),
                    _ => &field.name,
                };
                namer.rename(&mut field.ty, &name, member);
            }
            signatures.classes.insert(name, class);
        } else if let Some(definition) = found.enums.remove(&key) {
            signatures.enums.insert(name, definition);
        }
    }
    signatures
}

impl Namer<'_> {
    /// `ty` is that of `owner`'s `member`.
    fn rename(&mut self, ty: &mut Type, owner: &str, member: &str) {
        let (Type::Class(key) | Type::Enum(key)) = ty.innermost_mut() else {
            return;
        };
        // The DWARF may have several entries for one type.
        let identity = self.full_names.get(key).map_or(&*key, |name| &name.mangled);
        if !self.given.contains_key(identity) {
            let mut name = self
                .own_name_of(key)
                .unwrap_or_else(|| format!("{owner}::{member}"));
            let count = self.uses.entry(name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                name += &format!(" #{count}");
            }
            self.given.insert(identity.clone(), name.clone());
            self.pending.push_back((key.clone(), name));
        }
        *key = self.given[identity].clone();
    }

    /// `None` if it has only a name that the compiler made up.
    fn own_name_of(&self, key: &str) -> Option<String> {
        let own = own_name(key);
        let name = match self.full_names.get(key) {
            Some(name) => name.text.clone(),
            None => plain_name(own).unwrap_or_else(|| own.to_owned()),
        };
        let last_part = name.rsplit("::").next().unwrap_or_default();
        let is_numbered = |start| {
            name.strip_prefix(start)
                .is_some_and(|rest| rest.parse::<u32>().is_ok())
        };
        let is_made_up = name.is_empty()
            || last_part.starts_with('{')
            || is_numbered("__C")
            || is_numbered("__E");
        (!is_made_up).then(|| self.as_written(&name))
    }

    /// CUB's inline namespace has the toolkit's release and the archs in its name, and users never write it.
    fn as_written(&self, name: &str) -> String {
        let is_inline =
            |namespace: &str| self.inline_namespaces.iter().any(|each| each == namespace);
        without_namespaces(&without_internal_namespaces(name), is_inline)
    }
}

/// `name` without its unnamed namespaces, and without the one that is made up for a file's static symbols.
pub(super) fn without_internal_namespaces(name: &str) -> String {
    let name = name.replace("(anonymous namespace)::", "");
    without_namespaces(&name, |namespace| namespace.starts_with("_INTERNAL_"))
}

fn without_namespaces(name: &str, is_dropped: impl Fn(&str) -> bool) -> String {
    let mut kept = String::new();
    for piece in name.split_inclusive("::") {
        let qualifier = piece.strip_suffix("::").unwrap_or_default();
        let before = qualifier.trim_end_matches(|each: char| each.is_alphanumeric() || each == '_');
        kept += if is_dropped(&qualifier[before.len()..]) {
            before
        } else {
            piece
        };
    }
    kept
}
