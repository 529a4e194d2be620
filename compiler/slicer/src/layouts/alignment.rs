//! Alignments, as numbers where the text shows them and otherwise as C++ for NVRTC to evaluate.

use std::collections::BTreeSet;

use super::attributes::{Attribute, Syntax};

pub(super) const OF_POINTER: u64 = 8;

/// What `aligned` gives with no argument.
const DEFAULT: u64 = 16;

/// The member function by which a class shows that it is packed. Warning 3538 is about such a function
/// in a class that only a typedef names, and warning 1222 is an older NVRTC's answer to that number.
pub(super) const PACKED_MARK: &str = "\
    _Pragma(\"nv_diagnostic push\") _Pragma(\"nv_diag_suppress 1222\") _Pragma(\"nv_diag_suppress 3538\") \
    public: void __rtc_packed(); _Pragma(\"nv_diagnostic pop\")";

/// What the expressions use.
///
/// In a packed class, nvcc leaves a member aligned if its class is not packed itself, and is no
/// aggregate or has no standard layout.
pub(super) const HELPERS: &str = "\
    template <unsigned long long...> struct __rtc_largest { static constexpr unsigned long long value = 1; }; \
    template <unsigned long long _First, unsigned long long... _Rest> struct __rtc_largest<_First, _Rest...> { \
        static constexpr unsigned long long rest = __rtc_largest<_Rest...>::value, value = _First < rest ? rest : _First; }; \
    template <unsigned long long _Limit, unsigned long long _Value> struct __rtc_limited { \
        static constexpr unsigned long long value = _Value < _Limit ? _Value : _Limit; }; \
    template <class _Type> __attribute__((device)) char (&__rtc_alignas())[alignof(_Type) + 1]; \
    template <unsigned long long _Value> __attribute__((device)) char (&__rtc_alignas())[_Value + 1]; \
    template <class _Type, class = void (_Type::*)()> struct __rtc_is_packed { static constexpr bool value = false; }; \
    template <class _Type> struct __rtc_is_packed<_Type, decltype(&_Type::__rtc_packed)> { static constexpr bool value = true; }; \
    template <class _Type, bool = __is_class(_Type) || __is_union(_Type)> struct __rtc_member { \
        static constexpr bool is_reference = false, is_standard = true, stays_aligned = false; }; \
    template <class _Type> struct __rtc_member<_Type, true> { \
        static constexpr bool is_reference = false, is_standard = __is_standard_layout(_Type), \
            stays_aligned = !(is_standard && __is_aggregate(_Type)) && !__rtc_is_packed<_Type>::value; }; \
    template <class _Type, decltype(sizeof 0) _Count> struct __rtc_member<_Type[_Count], false> : __rtc_member<_Type> {}; \
    template <class _Type> struct __rtc_member<_Type&, false> { \
        static constexpr bool is_reference = true, is_standard = false, stays_aligned = false; }; \
    template <class _Type> struct __rtc_member<_Type&&, false> : __rtc_member<_Type&> {};";

/// The largest of a number and some constant expressions.
#[derive(Clone)]
pub(super) struct Alignment {
    number: u64,
    expressions: BTreeSet<String>,
    /// What it is known not to exceed.
    bound: u64,
}

impl Alignment {
    pub(super) fn number(number: u64) -> Self {
        Self {
            number,
            expressions: BTreeSet::new(),
            bound: number,
        }
    }

    fn expression(text: String) -> Self {
        Self {
            number: 1,
            expressions: BTreeSet::from([text]),
            bound: u64::MAX,
        }
    }

    /// What an `aligned` or an `alignas` asks for.
    pub(super) fn asked_by(attribute: &Attribute<'_>) -> Self {
        let text = attribute.arguments.as_str();
        if text.is_empty() {
            return Self::number(DEFAULT);
        }
        if let Ok(number) = text.trim_matches(['(', ')', ' ']).parse::<u64>()
            && number.is_power_of_two()
        {
            return Self::number(number);
        }
        // `alignas` takes a type or a value, and only overloading can tell which a name is.
        if attribute.syntax == Syntax::Alignas && !text.contains('?') {
            return Self::expression(format!("sizeof(::__rtc_alignas< {text} >()) - 1"));
        }
        Self::expression(text.to_owned())
    }

    /// That of a member of this type. `alignof` would look through a reference.
    pub(super) fn of_type(name: &str) -> Self {
        Self::expression(format!(
            "::__rtc_member< {name} >::is_reference ? {OF_POINTER} : alignof({name})"
        ))
    }

    /// That of a member of this type in a packed class.
    pub(super) fn of_packed_type(name: &str) -> Self {
        Self::expression(format!(
            "::__rtc_member< {name} >::stays_aligned ? alignof({name}) : 1"
        ))
    }

    pub(super) fn raise_to(&mut self, other: &Self) {
        self.number = self.number.max(other.number);
        self.expressions.extend(other.expressions.iter().cloned());
        self.bound = self.bound.max(other.bound);
    }

    pub(super) fn limited_to(self, limit: u64) -> Self {
        if self.bound <= limit {
            return self;
        }
        if self.number >= limit {
            return Self::number(limit);
        }
        let text = format!("::__rtc_limited<{limit}, ({})>::value", self.text());
        Self {
            bound: limit,
            ..Self::expression(text)
        }
    }

    pub(super) fn bound(&self) -> u64 {
        self.bound
    }

    pub(super) fn is_at_least(&self, bound: u64) -> bool {
        self.number >= bound
    }

    pub(super) fn is_number(&self) -> bool {
        self.is_at_least(self.bound)
    }

    pub(super) fn text(&self) -> String {
        if self.is_number() {
            return self.number.to_string();
        }
        let mut text = format!("::__rtc_largest<{}", self.number);
        for expression in &self.expressions {
            text += &format!(", ({expression})");
        }
        text + ">::value"
    }
}

/// The alignment of one of the language's or CUDA's own types, all of which are plain data. `long` is
/// taken to have Linux's size.
pub(crate) fn built_in_alignment(name: &str) -> Option<u64> {
    let signed = name.strip_prefix('u').unwrap_or(name);
    match signed {
        "int8_t" => return Some(1),
        "int16_t" => return Some(2),
        "int32_t" => return Some(4),
        "int64_t" | "intptr_t" => return Some(8),
        _ => {}
    }
    let element = signed.trim_end_matches(['1', '2', '3', '4']);
    let size = match element {
        "bool" | "char" => 1,
        "short" => 2,
        "int" | "float" | "dim" => 4,
        "long" | "longlong" | "double" | "size_t" | "ptrdiff_t" => 8,
        _ => return None,
    };
    let is_vector = element != "bool" && !element.ends_with("_t");
    let is_scalar = name == element && !matches!(name, "dim" | "longlong");
    match &signed[element.len()..] {
        "" if is_scalar => Some(size),
        "3" if is_vector => Some(size),
        _ if element == "dim" => None,
        "1" if is_vector => Some(size),
        "2" if is_vector => Some(size * 2),
        "4" if is_vector => Some(16.min(size * 4)),
        _ => None,
    }
}
