//! `rtc info`. The facts are gathered as JSON, and the text is made from that, so the two agree.

mod facts;
mod text;

use crate::args::InfoArgs;
use crate::stop::{Stop, print};

pub(crate) fn run(args: &InfoArgs) -> Result<(), Stop> {
    let builder = args
        .toolkit
        .iter()
        .fold(rtc_compiler::Compiler::builder(), |builder, root| {
            builder.toolkit(root)
        });
    let facts = facts::gather(&builder.no_cache().build()?);
    print(
        if args.json {
            format!("{facts:#}\n")
        } else {
            text::describe(&facts)
        }
        .as_bytes(),
    )
}
