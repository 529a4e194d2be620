//! The values of constant expressions. Each initialises a device variable, whose type and bytes the cubin has.

use std::collections::BTreeMap;

use super::dwarf::DebugInfo;
use crate::model::signature::{Constant, Type};
use crate::{Error, Result};

const VARIABLE: &str = "__rtc_constant_";
/// Each definition is in a file of its own, so that the log tells which one failed.
const FILE: &str = "<expression ";

/// The DWARF does not have an enum's underlying type, so a second variable points to that.
const UNDERLYING: &str = "
#line 1 \"<signatures>\"
template <class T, bool = __is_enum(T)> struct __rtc_underlying { typedef void type; };
template <class T> struct __rtc_underlying<T, true> { typedef __underlying_type(T) type; };
";

pub(super) fn definitions(expressions: &[String]) -> String {
    let mut text = UNDERLYING.to_owned();
    for (number, expression) in (1..).zip(expressions) {
        let variable = format!("{VARIABLE}{number}");
        text += &format!(
            "#line 1 \"{FILE}{number}>\"\n\
             __attribute__((device)) auto {variable} = ({expression});\n\
             __attribute__((device)) __rtc_underlying<decltype({variable})>::type* {variable}_underlying;\n"
        );
    }
    text
}

/// The one of `expressions` that `log` mentions first.
pub(super) fn first_in<'a>(log: &str, expressions: &'a [String]) -> Option<&'a String> {
    let (_, rest) = log.split_once(FILE)?;
    let (number, _) = rest.split_once('>')?;
    expressions.get(number.parse::<usize>().ok()?.checked_sub(1)?)
}

pub(super) fn values(
    cubin: &[u8],
    found: &DebugInfo,
    expressions: &[String],
) -> Result<BTreeMap<String, Constant>> {
    let mut values = BTreeMap::new();
    for (number, expression) in (1..).zip(expressions) {
        let variable = format!("{VARIABLE}{number}");
        let underlying = found.variables.get(&format!("{variable}_underlying"));
        let ty = match (
            found.variables.get(&variable),
            underlying.map(Type::innermost),
        ) {
            (Some(Type::Scalar(scalar)), _) | (_, Some(Type::Scalar(scalar))) => Some(*scalar),
            _ => None,
        };
        let ty = ty.filter(|scalar| scalar.size() <= 8);
        let (Some(ty), Some(bits)) = (ty, rtc_image::initial_value(cubin, &variable)) else {
            return Err(Error::input(format!(
                "`{expression}` is not a number of up to 64 bits, a `bool` or an enum. Evaluate one of its \
                 members, or cast it."
            )));
        };
        values.insert(expression.clone(), Constant { ty, bits });
    }
    Ok(values)
}

pub(super) fn is_variable(name: &str) -> bool {
    name.starts_with(VARIABLE)
}
