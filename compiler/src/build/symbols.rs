//! The table in which a generated `symbol` function looks names up.

use std::collections::BTreeMap;

use crate::Output;
use crate::model::output::without_spaces;

/// Each name that [`Output::symbol`] accepts, without its white space, and the symbol that it gives.
/// That method is not asked, because each call of it demangles every kernel.
pub(super) fn by_name(output: &Output) -> Vec<(String, &str)> {
    let mut table = BTreeMap::new();
    for (expression, symbol) in output.symbols() {
        table.entry(without_spaces(expression)).or_insert(symbol);
    }
    let mut kernels_by_name: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for kernel in output.kernels() {
        let mut names = vec![kernel.clone()];
        if let Some(plain_name) = rtc_image::plain_name(kernel) {
            names.push(without_spaces(&plain_name));
        }
        for name in names {
            kernels_by_name.entry(name).or_default().push(kernel);
        }
    }
    for (name, kernels) in kernels_by_name {
        // An overloaded name is left out, since a guess could launch the wrong kernel.
        if let [kernel] = kernels[..] {
            table.entry(name).or_insert(kernel);
        }
    }
    table.into_iter().collect()
}
