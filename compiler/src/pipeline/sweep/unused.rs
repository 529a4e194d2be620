//! Parameters that no file mentions. A misspelt one would give equal variants.

use std::collections::{BTreeSet, HashSet};

use rtc_slicer::lexer::{Lexer, Token};

use super::space::Space;
use crate::includes::header_set::HeaderSet;
use crate::includes::scan::pasting::may_have_operator;
use crate::includes::scan::words::remove_mentioned;
use crate::includes::tracker::Tracker;
use crate::includes::unit::Unit;
use crate::pipeline::context::Context;
use crate::{Compiler, Error, Result};

/// How the macros start that configure NVRTC and the toolkit's headers, which are not searched.
const TOOLKITS_PREFIXES: [&str; 7] = [
    "_",
    "NDEBUG",
    "CUDA",
    "CUB_",
    "CCCL_",
    "THRUST_",
    "LIBCUDACXX_",
];

/// How many words `##` is taken to make one name of.
const MOST_PASTED: usize = 3;

pub(super) fn check_macros(compiler: &Compiler, space: &Space<'_>) -> Result<()> {
    let sweep = space.sweep;
    let mut names = space.macro_names();
    names.retain(|name| {
        !TOOLKITS_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
    });
    let expressions = sweep.expression.iter().chain(&sweep.request.expressions);
    for text in expressions.chain(&sweep.request.constants) {
        remove_mentioned(&mut names, text);
    }
    for value in sweep.values() {
        remove_mentioned(&mut names, value);
    }
    if names.is_empty() {
        return Ok(());
    }
    // Without its files a request can still be answered by a bundle, and otherwise each variant gets this error.
    let mut context = Context::new(&compiler.0, (&sweep.request).into());
    let Ok(job) = context
        .identify()
        .and_then(|identity| context.prepare(&identity))
    else {
        return Ok(());
    };
    match job
        .prepared
        .job
        .backend()
        .unit()
        .and_then(|unit| first_unused(unit, names))
    {
        Some(name) => Err(Error::input(format!(
            "no file mentions the parameter {name}, so its values would give equal variants. Check its \
             spelling, or write {{{name}}} in the expression."
        ))),
        None => Ok(()),
    }
}

fn first_unused<'a>(unit: &Unit, mut names: BTreeSet<&'a str>) -> Option<&'a str> {
    let directives = unit.macro_directives();
    remove_mentioned(&mut names, &unit.text);
    remove_mentioned(&mut names, &directives);
    names.first()?;

    let dependencies = Tracker::start(unit, &[], HeaderSet::Supplied)
        .ok()?
        .dependencies;
    let mut texts = vec![directives.as_str()];
    for file in dependencies.files() {
        // The scan has not read the header that such an include names.
        if file.scan.has_computed_include {
            return None;
        }
        remove_mentioned(&mut names, &file.text);
        texts.push(&file.text);
    }
    if !names.is_empty() && texts.iter().any(|text| may_have_operator(text)) {
        let words = words_of(&texts);
        names.retain(|name| !can_be_pasted(name, &words, MOST_PASTED));
    }
    names.pop_first()
}

fn words_of<'a>(texts: &[&'a str]) -> HashSet<&'a str> {
    let mut words = HashSet::new();
    for text in texts {
        let mut lexer = Lexer::new(text);
        while let Some(token) = lexer.next() {
            if matches!(token, Token::Word(_) | Token::Literal) {
                words.insert(lexer.spelling());
            }
        }
    }
    words
}

fn can_be_pasted(name: &str, words: &HashSet<&str>, most: usize) -> bool {
    if words.contains(name) {
        return true;
    }
    most > 1
        && (1..name.len())
            .any(|cut| words.contains(&name[..cut]) && can_be_pasted(&name[cut..], words, most - 1))
}
