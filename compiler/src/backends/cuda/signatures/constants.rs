//! The values of constant expressions. Each initialises a device variable, whose type and bytes the cubin has.

use std::collections::BTreeMap;

use super::dwarf::DebugInfo;
use crate::model::signature::{Constant, Type};
use crate::{Error, Result};

const VARIABLE: &str = "__rtc_constant_";
/// Each definition is in a file of its own, so that the log tells which one failed.
const FILE: &str = "<expression ";

pub(super) fn definitions(expressions: &[String]) -> String {
    let mut text = String::new();
    for (number, expression) in (1..).zip(expressions) {
        text += &format!(
            "\n#line 1 \"{FILE}{number}>\"\n__attribute__((device)) auto {VARIABLE}{number} = ({expression});\n"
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
        let ty = match found.variables.get(&variable) {
            Some(Type::Scalar(scalar)) => Some(*scalar),
            Some(Type::Enum(key)) => found.types.enums.get(key).map(|each| each.underlying),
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
