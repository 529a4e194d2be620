//! Asking the compiler for the alignment and the full name of each class and enum that a kernel leads to.
//!
//! A probe is an explicit instantiation, where private members may be named. It gets to its type from a kernel's
//! parameter, through members, so it needs no name of the type's own. Its symbol then has the full name, and the type of
//! its parameter has the rest.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use rtc_image::plain_name;

use super::names::without_internal_namespaces;
use super::stable_name;
use crate::model::signature::{Field, Scalar, Signature, Signatures, Type};
use crate::{Error, Result};

/// `held` takes a type's pointers, arrays and qualifiers off, and `parameter` does so for one of a function's parameters.
///
/// A probe's first parameter points to its type, to an array as long as the alignment, and to an enum's underlying type. The
/// second holds the type itself, so that the PTX shows its size in the code, unless copying it would take much code.
const DEFINITIONS: &str = "#line 1 \"<signatures>\"
namespace __rtc {
template <class T> struct held { typedef T type; };
template <class T> struct held<T*> : held<T> {};
template <class T> struct held<T* __restrict__> : held<T> {};
template <class T> struct held<T&> : held<T> {};
template <class T> struct held<T&&> : held<T> {};
template <class T> struct held<const T> : held<T> {};
template <class T> struct held<volatile T> : held<T> {};
template <class T> struct held<const volatile T> : held<T> {};
template <class T, decltype(sizeof 0) N> struct held<T[N]> : held<T> {};
template <class T, decltype(sizeof 0) N> struct held<const T[N]> : held<T> {};
template <class T, decltype(sizeof 0) N> struct held<volatile T[N]> : held<T> {};
template <int I, class F> struct parameter;
template <class R, class A, class... B> struct parameter<0, R(A, B...)> : held<A> {};
template <int I, class R, class A, class... B> struct parameter<I, R(A, B...)> : parameter<I - 1, R(B...)> {};
template <class T, class = void> struct alignment { typedef void type; };
template <class T> struct alignment<T, decltype(void(sizeof(T)))> { typedef char type[alignof(T)]; };
template <class T, bool = __is_enum(T)> struct underlying { typedef void type; };
template <class T> struct underlying<T, true> { typedef __underlying_type(T) type; };
template <bool> struct when {};
template <> struct when<true> { typedef void type; };
template <class T, class = void> struct copy { typedef char type; };
template <class T> struct copy<T, typename when<sizeof(T) <= 4096 && __is_trivially_copyable(T)>::type> { typedef T type; };
template <class T> struct about {
    T* type;
    typename alignment<T>::type* aligned;
    typename underlying<T>::type* beneath;
};
template <class T> struct passed { typename copy<T>::type value; };
template <int, class T> __attribute__((device, used)) void probe(about<T> answer, passed<T> value) {}
}
";

const IN_SYMBOL: &str = "5__rtc5probeILi";
/// Each probe is in a file of its own, so that the log tells which ones failed.
const FILE: &str = "<probe ";

/// A route is spelt out in full, so the text grows with the square of this.
const MOST_MEMBERS_IN_A_ROUTE: usize = 24;

/// A C++ expression for a type.
#[derive(Clone)]
struct Route {
    spelling: String,
    members: usize,
}

#[derive(Clone)]
pub(super) struct Probes<'a> {
    /// The kernels' qualified names, by their last parts.
    qualified_names: HashMap<&'a str, &'a str>,
    spellings: Vec<String>,
    failed: HashSet<String>,
}

impl<'a> Probes<'a> {
    pub(super) fn new(qualified_names: &'a [String]) -> Self {
        let last_part = |name: &'a String| name.rsplit("::").next().unwrap_or(name);
        Self {
            qualified_names: qualified_names
                .iter()
                .map(|name| (last_part(name), name.as_str()))
                .collect(),
            spellings: Vec::new(),
            failed: HashSet::new(),
        }
    }

    /// Probes each type that the kernels lead to, and says whether any of those probes is new.
    pub(super) fn add_for(
        &mut self,
        kernels: &BTreeMap<String, Signature>,
        found: &Signatures,
    ) -> bool {
        let earlier = HashSet::<String>::from_iter(std::mem::take(&mut self.spellings));
        for (_, spelling) in self.routes(kernels, found) {
            self.spellings.push(spelling);
        }
        self.spellings.iter().any(|each| !earlier.contains(each))
    }

    /// The key of each type, with the shortest route to it that has not failed.
    fn routes(
        &self,
        kernels: &BTreeMap<String, Signature>,
        found: &Signatures,
    ) -> Vec<(String, String)> {
        let mut pending = self.routes_from(kernels);
        let mut reached = HashSet::new();
        let mut routes = Vec::new();
        while let Some((ty, route)) = pending.pop_front() {
            let (Type::Class(key) | Type::Enum(key)) = ty.innermost() else {
                continue;
            };
            if self.failed.contains(&route.spelling) || !reached.insert(key) {
                continue;
            }
            if route.members < MOST_MEMBERS_IN_A_ROUTE {
                for Field { name, ty, .. } in named_members(key, found) {
                    let through = Route {
                        spelling: format!(
                            "__rtc::held<decltype({}::{name})>::type",
                            route.spelling
                        ),
                        members: route.members + 1,
                    };
                    pending.push_back((ty, through));
                }
            }
            routes.push((key.clone(), route.spelling));
        }
        routes
    }

    /// A kernel's name does not do if it is overloaded, so the parameters in its symbol are the second choice.
    fn routes_from<'k>(
        &self,
        kernels: &'k BTreeMap<String, Signature>,
    ) -> VecDeque<(&'k Type, Route)> {
        let mut routes = VecDeque::new();
        for kernel in kernels.values() {
            let name = without_internal_namespaces(&kernel.name);
            let mut functions = Vec::new();
            match stable_name(&kernel.symbol).split_once(&format!("{name}(")) {
                Some((_, parameters)) => {
                    functions.push(format!("decltype(::{name})"));
                    functions.push(format!("void({parameters}"));
                }
                None => {
                    let qualified = self.qualified_names.get(&*name).copied().unwrap_or(&name);
                    functions.push(format!("decltype(::{qualified})"));
                }
            }
            for (position, parameter) in kernel.parameters.iter().enumerate() {
                let mut spellings = functions
                    .iter()
                    .map(|function| format!("__rtc::parameter<{position}, {function}>::type"));
                if let Some(spelling) = spellings.find(|each| !self.failed.contains(each)) {
                    routes.push_back((
                        &parameter.ty,
                        Route {
                            spelling,
                            members: 0,
                        },
                    ));
                }
            }
        }
        routes
    }

    pub(super) fn text(&self) -> String {
        let mut text = DEFINITIONS.to_owned();
        for (number, spelling) in self.spellings.iter().enumerate() {
            text += &format!(
                "#line 1 \"{FILE}{number}>\"\n\
                 template __attribute__((device)) void \
                 __rtc::probe<{number}>(__rtc::about<{spelling}>, __rtc::passed<{spelling}>);\n"
            );
        }
        text
    }

    /// Drops the probes that `log` mentions, and says whether there were any.
    pub(super) fn give_up_those_in(&mut self, log: &str) -> bool {
        for rest in log.split(FILE).skip(1) {
            if let Some((number, _)) = rest.split_once('>')
                && let Ok(number) = number.parse::<usize>()
            {
                self.failed.extend(self.spellings.get(number).cloned());
            }
        }
        let count = self.spellings.len();
        self.spellings.retain(|each| !self.failed.contains(each));
        self.spellings.len() < count
    }

    /// Gives the classes their alignments and the enums their types. Returns the full names by their keys.
    pub(super) fn apply(
        &self,
        kernels: &BTreeMap<String, Signature>,
        found: &mut Signatures,
    ) -> HashMap<String, FullName> {
        let mut answers = HashMap::new();
        for probe in found.kernels.values().filter(|each| is_probe(&each.symbol)) {
            if let Some(answer) = answer_of(probe, found)
                && let Some(spelling) = self.spellings.get(answer.number)
            {
                answers.insert(spelling, answer);
            }
        }
        let mut full_names = HashMap::new();
        for (key, spelling) in self.routes(kernels, found) {
            // The DWARF may have several entries for one type, so the probe's need not be the kernel's.
            let Some(answer) = answers.remove(&spelling) else {
                continue;
            };
            if let Some(class) = found.classes.get_mut(&key) {
                if class.size != answer.size {
                    continue;
                }
                class.alignment = answer.alignment;
            }
            if let Some(definition) = found.enums.get_mut(&key)
                && let Some(underlying) = answer.underlying
            {
                definition.underlying = underlying;
                for (_, value) in &mut definition.enumerators {
                    *value = underlying.value_of(*value as u64);
                }
            }
            full_names.insert(key, answer.full_name);
        }
        full_names
    }
}

/// The members that the class with this key has by name, those of its anonymous unions too.
fn named_members<'a>(key: &str, found: &'a Signatures) -> Vec<&'a Field> {
    let mut members = Vec::new();
    let Some(class) = found.classes.get(key) else {
        return members;
    };
    // A derived class's member hides a base's of the same name, and comes after it.
    let mut later_names = HashSet::new();
    for field in class.fields.iter().rev() {
        match &field.ty {
            Type::Class(inner) if field.name.is_empty() => {
                members.extend(named_members(inner, found))
            }
            _ if later_names.insert(&field.name) => members.push(field),
            _ => {}
        }
    }
    members
}

pub(super) fn is_probe(symbol: &str) -> bool {
    symbol.contains(IN_SYMBOL)
}

/// Refuses a class that has another size in the code than `sizeof` gives it. NVRTC 12.9 and earlier do
/// that to a few packed classes with a base. The DWARF then has other offsets than the code uses.
pub(super) fn check_sizes(ptx: &str, found: &Signatures) -> Result<()> {
    let mut sizes_in_code = HashMap::new();
    for line in ptx.lines() {
        if let Some((start, size)) = line.split_once("_param_1[")
            && let Some((_, symbol)) = start.rsplit_once(' ')
        {
            sizes_in_code.insert(
                symbol,
                size.trim_end_matches([']', ',']).parse::<u64>().ok(),
            );
        }
    }
    for probe in found.kernels.values().filter(|each| is_probe(&each.symbol)) {
        if let [_, passed] = &probe.parameters[..]
            && let Some(&size) = sizes_in_code.get(&*probe.symbol)
            && size != found.size_of(&passed.ty)
            && let Some(answer) = answer_of(probe, found)
        {
            return Err(Error::input(format!(
                "NVRTC's code gives `{}` another layout than `sizeof` and `offsetof` say, so no host code can share \
                 it. Take `#pragma pack` or `packed` off it and its bases, make the base a member, or use CUDA 13.5.",
                answer.full_name.text
            )));
        }
    }
    Ok(())
}

pub(super) struct FullName {
    pub(super) text: String,
    /// Only this is unique, since the unnamed types of one class are all demangled alike.
    pub(super) mangled: String,
}

/// What one probe has told.
struct Answer {
    number: usize,
    full_name: FullName,
    size: Option<u64>,
    alignment: Option<u64>,
    underlying: Option<Scalar>,
}

fn answer_of(probe: &Signature, found: &Signatures) -> Option<Answer> {
    let Type::Class(about) = &probe.parameters.first()?.ty else {
        return None;
    };
    let [ty, aligned, beneath] = &found.classes.get(about)?.fields[..] else {
        return None;
    };
    let Type::Pointer { to: aligned, .. } = &aligned.ty else {
        return None;
    };
    let name = plain_name(&probe.symbol)?;
    let (_, arguments) = name.strip_suffix('>')?.split_once('<')?;
    let (number, full_name) = arguments.split_once(", ")?;
    Some(Answer {
        number: number.parse().ok()?,
        full_name: FullName {
            text: full_name.trim_end().to_owned(),
            mangled: probe
                .symbol
                .replacen(&format!("{IN_SYMBOL}{number}"), "", 1),
        },
        size: found.size_of(ty.ty.innermost()),
        alignment: found.size_of(aligned),
        underlying: match beneath.ty.innermost() {
            // An enum may hold values that a `bool` must not.
            Type::Scalar(Scalar::Bool) => Some(Scalar::U8),
            Type::Scalar(scalar) => Some(*scalar),
            _ => None,
        },
    })
}
