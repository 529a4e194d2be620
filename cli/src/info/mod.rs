//! `rtc info`. The JSON and the text are made from the same facts, so the two agree.

mod facts;
mod gather;
mod libraries;
mod text;

use rtc_compiler::Compiler;

use crate::args::InfoArgs;
use crate::failure::Failure;
use crate::{json, stdio};

pub(crate) fn run(args: &InfoArgs) -> Result<(), Failure> {
    let mut builder = Compiler::builder().no_cache();
    if let Some(root) = &args.toolkit {
        builder = builder.toolkit(root);
    }
    let compiler = builder.build()?;
    let facts = gather::facts(&compiler);
    if args.json {
        stdio::print(&format!("{}\n", json::pretty(&facts)))
    } else {
        stdio::print(&text::describe(&facts))
    }
}
