//! nvcc as a reference, and reading the kernels in PTX.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

/// The variable that holds the path of an nvcc of the same release as the toolkit under test.
pub const VARIABLE: &str = "RTC_TEST_NVCC";

/// Compiles `file` with nvcc, and gives the output or else what it printed. `options` say which
/// kind of output that is.
pub fn compile(file: &Path, options: &[String]) -> Result<Vec<u8>, String> {
    let program = env::var_os(VARIABLE).map(PathBuf::from);
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let image = folder.path().join("image");
    let output = Command::new(program.unwrap_or_else(|| panic!("{VARIABLE} is not set")))
        .args(["-w", "--expt-relaxed-constexpr", "--extended-lambda"])
        .args(options)
        .arg(file)
        .arg("-o")
        .arg(&image)
        .output()
        .expect("nvcc starts");
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    Ok(fs::read(image).expect("nvcc wrote its output"))
}

/// One kernel's PTX, without the names and numbers that depend on the rest of its module.
#[derive(Debug, PartialEq)]
pub struct Kernel {
    /// The size and the alignment of each parameter.
    pub parameters: String,
    /// Its instructions.
    pub body: String,
}

/// The kernels in `ptx`, by their [demangled] names.
pub fn kernels(ptx: &str) -> BTreeMap<String, Kernel> {
    let mut symbols = Vec::new();
    let mut kernels = Vec::new();
    for entry in ptx.split(".entry ").skip(1) {
        let (symbol, rest) = entry.split_once('(').expect("a kernel has parameters");
        let (parameters, rest) = rest.split_once(')').expect("the parameters end");
        if rest.trim_start().starts_with(';') {
            continue;
        }
        let (body, _) = rest.split_once("\n}\n").expect("the kernel ends");
        symbols.push(symbol.trim());
        kernels.push(Kernel {
            parameters: without_names(parameters),
            body: without_names(body),
        });
    }
    demangled(&symbols).into_iter().zip(kernels).collect()
}

const REGISTER_KINDS: [&str; 6] = ["%p", "%rs", "%r", "%rd", "%f", "%fd"];

/// Registers are numbered in the order of their first use, since the compilers may swap two numbers.
fn without_names(ptx: &str) -> String {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_$%.".contains(c);
    let mut words = Vec::new();
    let mut register_numbers = HashMap::new();
    for line in ptx.lines() {
        let code = line.split("//").next().unwrap_or_default();
        for word in code.split_inclusive(|c| !is_in_word(c)) {
            let name = word.trim_end_matches(|c| !is_in_word(c));
            let register_kind = name.trim_end_matches(|c: char| c.is_ascii_digit());
            if let Some(label) = word.strip_prefix("$L__BB") {
                words.push(
                    label
                        .trim_start_matches(|c: char| c.is_ascii_digit())
                        .to_owned(),
                );
            } else if word.starts_with(['_', '$']) || word.starts_with("prototype_") {
                words.push("name".to_owned());
            } else if REGISTER_KINDS.contains(&register_kind) {
                let next = register_numbers.len();
                let number = *register_numbers.entry(name).or_insert(next);
                words.push(format!("{register_kind}{number}{}", &word[name.len()..]));
            } else if !word.trim().is_empty() {
                words.push(word.to_owned());
            }
        }
    }
    words.join(" ")
}

/// `symbols` as C++ spells them, without the namespaces that compilers make up for each file.
pub fn demangled(symbols: &[&str]) -> Vec<String> {
    let mut filter = Command::new("c++filt")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("c++filt starts");
    let mut input = filter.stdin.take().expect("its input is a pipe");
    let lines = symbols.join("\n");
    let writer = thread::spawn(move || input.write_all(lines.as_bytes()));
    let output = filter.wait_with_output().expect("c++filt ends");
    writer.join().unwrap().expect("c++filt reads its input");

    let mut names = Vec::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let mut name = line.replace("(anonymous namespace)::", "");
        while let Some(start) = name.find("_INTERNAL_") {
            let length = name[start..].find("::").expect("it is a namespace") + "::".len();
            name.replace_range(start..start + length, "");
        }
        names.push(name);
    }
    names
}

/// Whether the kernel with this demangled name is one that CUB's or Thrust's own launchers make.
pub fn is_librarys(name: &str) -> bool {
    name.starts_with("void cub::") || name.starts_with("void thrust::")
}
