//! Each module of `compiler` uses only those before it.

use std::fs;
use std::path::Path;

use crate::support::files_under;

const LAYERS: [&str; 12] = [
    "util", "model", "request", "formats", "toolkit", "includes", "backends", "cache", "workers",
    "pipeline", "bindings", "build",
];
/// The names that the crate's root exports from a layer above `request`.
const EXPORTS: [(&str, &str); 8] = [
    ("Bindings", "bindings"),
    ("Bundle", "cache"),
    ("BundleEntry", "cache"),
    ("init_workers", "workers"),
    ("Compiler", "pipeline"),
    ("CompilerBuilder", "pipeline"),
    ("JobHandle", "pipeline"),
    ("Stats", "pipeline"),
];

fn layer_of(name: &str) -> usize {
    let mut module = name;
    if !LAYERS.contains(&name) {
        let export = EXPORTS.iter().find(|(exported, _)| *exported == name);
        module = export.map_or("model", |(_, module)| module);
    }
    LAYERS.iter().position(|layer| *layer == module).unwrap()
}

/// The first name of each path that starts at the crate's root, outside comments.
fn names_from_root(source: &str) -> Vec<String> {
    let lines = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//") && !line.contains("#[doc"));
    let code: String = lines.collect::<Vec<_>>().join("\n");
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let mut names = Vec::new();
    for (at, start) in code.match_indices("crate::") {
        let rest = &code[at + start.len()..];
        let paths = match rest.strip_prefix('{') {
            Some(group) => group.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        };
        for path in paths {
            let name = path.trim_start().split(is_separator).next().unwrap();
            if !name.is_empty() {
                names.push(name.to_owned());
            }
        }
    }
    names
}

#[test]
fn no_module_imports_from_a_later_layer() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../compiler/src");
    let mut checked = 0;
    for file in files_under(&root, ".rs") {
        let inside = file.strip_prefix(&root).unwrap();
        let module = inside.iter().next().unwrap().to_str().unwrap();
        if ["lib.rs", "fuzz.rs"].contains(&module) {
            continue;
        }
        assert!(LAYERS.contains(&module), "{module} is in no layer");
        let source = fs::read_to_string(&file).unwrap();
        assert!(
            !source.contains("super::super"),
            "{inside:?} must name that path from the root"
        );
        for name in names_from_root(&source) {
            assert!(
                layer_of(&name) <= layer_of(module),
                "{inside:?} uses crate::{name}"
            );
            checked += 1;
        }
    }
    assert!(checked > 0);
}

#[test]
fn an_import_from_a_later_layer_is_seen() {
    let source =
        "use crate::{\n    Compiler,\n    cache::Disk,\n};\nfn f() { crate::pipeline::g() }";
    let layers: Vec<_> = names_from_root(source)
        .iter()
        .map(|name| LAYERS[layer_of(name)])
        .collect();
    assert_eq!(layers, ["pipeline", "cache", "pipeline"]);
}
