//! JSON text. Keys are printed in alphabetical order, whatever the order of a struct's fields.

use serde::Serialize;
use serde_json::Value;

pub(crate) fn compact(record: &impl Serialize) -> String {
    with_sorted_keys(record).to_string()
}

pub(crate) fn pretty(record: &impl Serialize) -> String {
    format!("{:#}", with_sorted_keys(record))
}

/// A `Value` sorts the keys because it stores each object in a `BTreeMap`.
fn with_sorted_keys(record: &impl Serialize) -> Value {
    serde_json::to_value(record).expect("records have only string keys, and hold paths as strings")
}
