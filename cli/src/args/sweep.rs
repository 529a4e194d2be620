//! The arguments of `rtc sweep`.

use std::path::PathBuf;

use super::JobArgs;

pub(super) const EXAMPLES: &str = "\
Examples:
  rtc sweep sum.cu --instantiate 'block_sum<{B}, {I}>' --param B=32,64 --param I=1,2 --arch sm_90
  rtc sweep sum.cu --instantiate 'block_sum<{B}, {I}>' --variant B=32,I=8 --variant B=256,I=1
  rtc sweep scale.cu --param FACTOR=2,3,4 --out-dir variants

A parameter that the expression does not name in braces is a macro.";

#[derive(Debug, clap::Args)]
#[command(
    mut_arg("instantiate", |arg| arg.help("The kernel, with {NAME} for a parameter's value [default: the only one]")),
    mut_arg("depfile", |arg| arg.hide(true)),
)]
pub(crate) struct SweepArgs {
    /// The CUDA source; `-` is standard input
    pub(crate) file: PathBuf,
    /// A parameter and its values; every combination is compiled
    #[arg(long = "param", value_name = "NAME=V,V", value_parser = parameter)]
    pub(crate) parameters: Vec<Parameter>,
    /// One variant of a list, which is combined with every --param
    #[arg(long = "variant", value_name = "NAME=V,NAME=V", value_parser = listed_variant)]
    pub(crate) variants: Vec<ListedVariant>,
    /// Where to write the images, which several variants may share
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub(crate) out_dir: PathBuf,
    #[command(flatten)]
    pub(crate) job: JobArgs,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) values: Vec<String>,
}

/// Names and values.
#[derive(Clone, Debug)]
pub(crate) struct ListedVariant(pub(crate) Vec<(String, String)>);

fn parameter(text: &str) -> Result<Parameter, &'static str> {
    let (name, values) = text.split_once('=').ok_or("write NAME=VALUE,VALUE")?;
    Ok(Parameter {
        name: name.trim().to_owned(),
        values: split_at_commas(values)?,
    })
}

fn listed_variant(text: &str) -> Result<ListedVariant, &'static str> {
    let mut parameters = Vec::new();
    for item in split_at_commas(text)? {
        let (name, value) = item.split_once('=').ok_or("write NAME=VALUE,NAME=VALUE")?;
        parameters.push((name.trim().to_owned(), value.trim().to_owned()));
    }
    Ok(ListedVariant(parameters))
}

/// A comma within brackets or quotes belongs to its value, as in `pair<int, int>`.
fn split_at_commas(text: &str) -> Result<Vec<String>, &'static str> {
    let mut items = Vec::new();
    let mut item_start = 0;
    let mut closers = Vec::new();
    let mut characters = text.char_indices().peekable();
    while let Some((offset, character)) = characters.next() {
        let awaited = closers.last().copied();
        let is_quoted = matches!(awaited, Some('"' | '\''));
        match character {
            '\\' if is_quoted => drop(characters.next()),
            _ if awaited == Some(character) => drop(closers.pop()),
            _ if is_quoted => {}
            // In `1'000`, the mark separates digits.
            '\'' if text[..offset].ends_with(|c: char| c.is_ascii_digit()) => {}
            '"' | '\'' => closers.push(character),
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '{' => closers.push('}'),
            '<' if characters
                .next_if(|(_, next)| "<=".contains(*next))
                .is_some() => {}
            // Within other brackets, a comma is safe whether this opens a template's arguments or compares.
            '<' if matches!(awaited, None | Some('>')) => closers.push('>'),
            ',' if closers.is_empty() => {
                items.push(text[item_start..offset].trim().to_owned());
                item_start = offset + 1;
            }
            _ => {}
        }
    }
    if !closers.is_empty() {
        return Err("a bracket or a quote is not closed. Put a comparison in parentheses");
    }
    items.push(text[item_start..].trim().to_owned());
    if items.iter().any(String::is_empty) {
        return Err("a value is empty");
    }
    Ok(items)
}
