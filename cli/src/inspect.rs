//! `rtc inspect`.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;

use rtc_compiler::KernelFacts;
use rtc_compiler::limits::LINK_INPUT_BYTES;
use serde::Serialize;

use crate::args::InspectArgs;
use crate::failure::Failure;
use crate::inputs::shown_name;
use crate::stdio;
use crate::table::{self, or_unknown};

const NONE: &str = "-";

/// The kernel comes last, because the name of a template can be wider than a terminal.
const HEADINGS: [&str; 8] = [
    "arch",
    "registers",
    "shared",
    "local",
    "spills",
    "threads",
    "parameters",
    "kernel",
];

type Row = [String; HEADINGS.len()];

/// The field names here and below are the keys of `rtc inspect --json`. They are in alphabetical order,
/// because `json::pretty` would sort them in a tree that takes kilobytes for each kernel.
#[derive(Serialize)]
struct Report<'a> {
    kernels: Vec<KernelRecord<'a>>,
}

#[derive(Serialize)]
struct KernelRecord<'a> {
    arch: String,
    local_bytes: Option<u64>,
    max_threads_per_block: Option<u32>,
    min_blocks_per_sm: Option<u32>,
    name: &'a str,
    parameters: Vec<ParameterRecord>,
    registers: Option<u32>,
    required_block_size: Option<[u32; 3]>,
    shared_bytes: Option<u64>,
    spill_load_bytes: Option<u64>,
    spill_store_bytes: Option<u64>,
    symbol: &'a str,
}

#[derive(Serialize)]
struct ParameterRecord {
    offset: Option<usize>,
    size: usize,
}

pub(crate) fn run(args: &InspectArgs) -> Result<(), Failure> {
    let name = shown_name(&args.image);
    let image = read_image(&args.image)
        .map_err(|cause| Failure::Runtime(format!("cannot read {name}: {cause}")))?;
    let kernels = rtc_compiler::inspect(&image)
        .map_err(|error| Failure::Runtime(format!("{name}: {error}")))?;
    if args.json {
        let report = Report {
            kernels: kernels.iter().map(record).collect(),
        };
        print_json(&report)
            .map_err(|cause| Failure::Runtime(format!("cannot write to standard output: {cause}")))
    } else if kernels.is_empty() {
        stdio::print(&format!("{name} has no kernels\n"))
    } else {
        stdio::print(&table(&kernels))
    }
}

fn print_json(report: &Report<'_>) -> std::io::Result<()> {
    let mut stdout = BufWriter::new(std::io::stdout().lock());
    serde_json::to_writer_pretty(&mut stdout, report)?;
    writeln!(stdout)?;
    stdout.flush()
}

fn read_image(path: &Path) -> std::io::Result<Vec<u8>> {
    let input: Box<dyn Read> = if stdio::is_standard_stream(path) {
        Box::new(std::io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut image = Vec::new();
    input.take(LINK_INPUT_BYTES + 1).read_to_end(&mut image)?;
    if image.len() as u64 > LINK_INPUT_BYTES {
        let mebibytes = LINK_INPUT_BYTES >> 20;
        let problem = format!("it is past the limit of {mebibytes} MiB");
        return Err(std::io::Error::other(problem));
    }
    Ok(image)
}

fn record(kernel: &KernelFacts) -> KernelRecord<'_> {
    let mut parameters = Vec::new();
    for parameter in &kernel.parameters {
        parameters.push(ParameterRecord {
            offset: parameter.offset,
            size: parameter.size,
        });
    }
    KernelRecord {
        symbol: &kernel.symbol,
        name: &kernel.name,
        arch: kernel.arch.to_string(),
        registers: kernel.registers,
        shared_bytes: kernel.shared_bytes,
        local_bytes: kernel.local_bytes,
        parameters,
        max_threads_per_block: kernel.max_threads_per_block,
        min_blocks_per_sm: kernel.min_blocks_per_sm,
        required_block_size: kernel.required_block_size,
        spill_store_bytes: kernel.spill_store_bytes,
        spill_load_bytes: kernel.spill_load_bytes,
    }
}

fn table(kernels: &[KernelFacts]) -> String {
    let mut rows = vec![HEADINGS.map(str::to_owned)];
    rows.extend(kernels.iter().map(row));
    table::render(&rows)
}

fn row(kernel: &KernelFacts) -> Row {
    [
        kernel.arch.to_string(),
        or_unknown(kernel.registers),
        or_unknown(kernel.shared_bytes),
        or_unknown(kernel.local_bytes),
        or_unknown(kernel.spill_store_bytes),
        threads(kernel),
        parameter_sizes(kernel),
        name_and_symbol(kernel),
    ]
}

fn threads(kernel: &KernelFacts) -> String {
    if let Some([x, y, z]) = kernel.required_block_size {
        format!("{x}x{y}x{z}")
    } else if let Some(most) = kernel.max_threads_per_block {
        format!("<={most}")
    } else {
        NONE.to_owned()
    }
}

fn parameter_sizes(kernel: &KernelFacts) -> String {
    if kernel.parameters.is_empty() {
        return NONE.to_owned();
    }
    let sizes = kernel.parameters.iter().map(|each| each.size.to_string());
    sizes.collect::<Vec<_>>().join(",")
}

fn name_and_symbol(kernel: &KernelFacts) -> String {
    if kernel.name == kernel.symbol {
        return kernel.name.clone();
    }
    format!("{} ({})", kernel.name, kernel.symbol)
}
