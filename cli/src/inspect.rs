//! `rtc inspect`.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;

use rtc_compiler::limits::LINK_INPUT_BYTES;
use rtc_compiler::{KernelFacts, VariableFacts};
use serde::Serialize;

use crate::args::InspectArgs;
use crate::failure::Failure;
use crate::inputs::shown_name;
use crate::stdio;
use crate::table::{self, or_unknown};

const NONE: &str = "-";

/// The facts of one file.
struct Inspected {
    file: String,
    kernels: Vec<KernelFacts>,
    variables: Vec<VariableFacts>,
}

/// The field names here and below are the keys of `rtc inspect --json`. They are in alphabetical order,
/// because `json::pretty` would sort them in a tree that takes kilobytes for each kernel.
#[derive(Default, Serialize)]
struct Report<'a> {
    kernels: Vec<KernelRecord<'a>>,
    variables: Vec<VariableRecord<'a>>,
}

#[derive(Serialize)]
struct KernelRecord<'a> {
    arch: String,
    file: &'a str,
    local_bytes: Option<u64>,
    max_blocks_per_cluster: Option<u32>,
    max_threads_per_block: Option<u32>,
    min_blocks_per_sm: Option<u32>,
    name: &'a str,
    parameters: Vec<ParameterRecord>,
    registers: Option<u32>,
    required_block_size: Option<[u32; 3]>,
    required_cluster_size: Option<[u32; 3]>,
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

#[derive(Serialize)]
struct VariableRecord<'a> {
    arch: String,
    bytes: u64,
    file: &'a str,
    memory: String,
    name: &'a str,
    symbol: &'a str,
}

/// A file that cannot be read fails the command, after the others have been shown.
pub(crate) fn run(args: &InspectArgs) -> Result<(), Failure> {
    let mut images = Vec::new();
    for path in &args.images {
        match inspect_file(path) {
            Ok(image) => images.push(image),
            Err(failure) => failure.print(),
        }
    }
    if images.is_empty() {
        return Err(Failure::AlreadyReported);
    }
    if args.json {
        print_json(&images).map_err(|cause| {
            Failure::Runtime(format!("cannot write to standard output: {cause}"))
        })?;
    } else if args.images.len() == 1 {
        stdio::print(&tables(&images[0]))?;
    } else {
        let titled = |image: &Inspected| format!("{}:\n{}", image.file, tables(image));
        stdio::print(&images.iter().map(titled).collect::<Vec<_>>().join("\n"))?;
    }
    if images.len() < args.images.len() {
        return Err(Failure::AlreadyReported);
    }
    Ok(())
}

fn inspect_file(path: &Path) -> Result<Inspected, Failure> {
    let file = shown_name(path).to_string();
    let image = read_image(path)
        .map_err(|cause| Failure::Runtime(format!("cannot read {file}: {cause}")))?;
    let refused = |error| Failure::Runtime(format!("{file}: {error}"));
    Ok(Inspected {
        kernels: rtc_compiler::inspect(&image).map_err(refused)?,
        variables: rtc_compiler::inspect_variables(&image).map_err(refused)?,
        file,
    })
}

fn print_json(images: &[Inspected]) -> std::io::Result<()> {
    let mut report = Report::default();
    for image in images {
        for kernel in &image.kernels {
            report.kernels.push(kernel_record(&image.file, kernel));
        }
        for variable in &image.variables {
            report.variables.push(VariableRecord {
                arch: variable.arch.to_string(),
                bytes: variable.bytes,
                file: &image.file,
                memory: variable.memory.to_string(),
                name: &variable.name,
                symbol: &variable.symbol,
            });
        }
    }
    let mut stdout = BufWriter::new(std::io::stdout().lock());
    serde_json::to_writer_pretty(&mut stdout, &report)?;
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

fn kernel_record<'a>(file: &'a str, kernel: &'a KernelFacts) -> KernelRecord<'a> {
    let mut parameters = Vec::new();
    for parameter in &kernel.parameters {
        parameters.push(ParameterRecord {
            offset: parameter.offset,
            size: parameter.size,
        });
    }
    KernelRecord {
        file,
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
        required_cluster_size: kernel.required_cluster_size,
        max_blocks_per_cluster: kernel.max_blocks_per_cluster,
        spill_store_bytes: kernel.spill_store_bytes,
        spill_load_bytes: kernel.spill_load_bytes,
    }
}

fn tables(image: &Inspected) -> String {
    let mut text = if image.kernels.is_empty() {
        format!("{} has no kernels\n", image.file)
    } else {
        kernel_table(&image.kernels)
    };
    if !image.variables.is_empty() {
        text.push('\n');
        text += &variable_table(&image.variables);
    }
    text
}

/// The kernel comes last, because the name of a template can be wider than a terminal.
fn kernel_table(kernels: &[KernelFacts]) -> String {
    let has_clusters = kernels.iter().any(|kernel| {
        kernel.required_cluster_size.is_some() || kernel.max_blocks_per_cluster.is_some()
    });
    let mut headings = vec!["arch", "registers", "shared", "local", "spills", "threads"];
    if has_clusters {
        headings.push("cluster");
    }
    headings.extend(["parameters", "kernel"]);
    let mut rows = vec![headings.into_iter().map(str::to_owned).collect()];
    for kernel in kernels {
        let mut row = vec![
            kernel.arch.to_string(),
            or_unknown(kernel.registers),
            or_unknown(kernel.shared_bytes),
            or_unknown(kernel.local_bytes),
            or_unknown(kernel.spill_store_bytes),
            bound(kernel.required_block_size, kernel.max_threads_per_block),
        ];
        if has_clusters {
            row.push(bound(
                kernel.required_cluster_size,
                kernel.max_blocks_per_cluster,
            ));
        }
        row.push(parameter_sizes(kernel));
        row.push(name_and_symbol(&kernel.name, &kernel.symbol));
        rows.push(row);
    }
    table::render(&rows)
}

fn variable_table(variables: &[VariableFacts]) -> String {
    let mut rows = vec![["arch", "memory", "bytes", "variable"].map(str::to_owned)];
    for variable in variables {
        rows.push([
            variable.arch.to_string(),
            variable.memory.to_string(),
            variable.bytes.to_string(),
            name_and_symbol(&variable.name, &variable.symbol),
        ]);
    }
    table::render(&rows)
}

/// The cell for the size of a block or of a cluster.
fn bound(required: Option<[u32; 3]>, most: Option<u32>) -> String {
    if let Some([x, y, z]) = required {
        format!("{x}x{y}x{z}")
    } else if let Some(most) = most {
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

fn name_and_symbol(name: &str, symbol: &str) -> String {
    if name == symbol {
        return name.to_owned();
    }
    format!("{name} ({symbol})")
}
