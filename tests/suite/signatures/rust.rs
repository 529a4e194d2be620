//! rustc takes the generated code, and lays it out as NVRTC does.

use std::collections::HashMap;
use std::process::Command;

use rtc_compiler::signature::{Class, Signatures, Type};
use rtc_compiler::{Bindings, Cuda, Output};

use super::{awkward, described};
use crate::host_code::layouts::cases::{Cases, compile_what_can_be};
use crate::host_code::layouts::generator::{COMMON, Generator};
use crate::support::*;

/// Has `tool` check a crate that includes the bindings of each output as a module, and then has `code`.
#[track_caller]
fn check_with(tool: &str, outputs: &[&Output], code: &str) -> Folder {
    let folder = Folder::new();
    let mut text = "//! Bindings.\n#![deny(warnings, missing_docs)]\n".to_owned();
    for (number, output) in outputs.iter().enumerate() {
        folder.write(
            &format!("m{number}.rs"),
            Bindings::new().generate(output).unwrap(),
        );
        text += &format!("/// One file's.\npub mod m{number} {{ include!(\"m{number}.rs\"); }}\n");
    }
    folder.write("lib.rs", text + code);
    let mut command = Command::new(tool);
    command.args([
        "lib.rs",
        "--edition=2021",
        "--crate-type=lib",
        "--emit=metadata",
    ]);
    run(command.current_dir(folder.root()), 0);
    folder
}

#[test]
fn awkward_types_and_names_pass_clippy_and_rustfmt() {
    let request = awkward()
        .evaluate("1.0f / 0")
        .evaluate("sizeof(\"```\\n\u{202e}\")");
    let output = uncached().compile(request).unwrap();
    let uses = "
        use m0::*;
        /// Each of these has its own name.
        pub fn names(a: geo_Point, b: Point, c: u8_, d: MutPtr_, e: KeywordsArgs, f: Option) -> (i16, f32, [i32; 5]) {
            (a.x, b.x, [c.v, d.v, e.v, f.r#type, f.self_])
        }
        /// A derived class's member hides its base's.
        pub const HIDDEN: () = assert!(std::mem::offset_of!(Derived, x) == 9 && std::mem::offset_of!(Derived, x_at_8) == 8);
        /// Members of packed classes keep their types.
        pub fn packed(tight: Tight) -> (i32, [f64; 2]) { (tight.value, tight.pair) }
        /// A pack's parameters, and an enum's constants.
        pub const PACK: (PackIntFloatArgs, stream_) = (PackIntFloatArgs { values_1: 1, values_2: 2.0 }, stream_::r#match);
    ";
    let folder = check_with("clippy-driver", &[&output], uses);
    folder.write(
        "cudarc.rs",
        Bindings::new()
            .cudarc(true)
            .half(true)
            .generate(&output)
            .unwrap(),
    );
    assert_has(folder.read("cudarc.rs"), &["DevicePtrMut<::half::bf16>"]);
    for edition in ["2021", "2024"] {
        let mut rustfmt = Command::new("rustfmt");
        rustfmt.args(["--check", "--edition", edition, "m0.rs", "cudarc.rs"]);
        run(rustfmt.current_dir(folder.root()), 0);
    }
}

#[test]
fn a_constant_is_named_after_its_expression() {
    let source = "constexpr int kTile = 4; __global__ void k() {}";
    let request = ["kTile * 2", "kTile-1", "-kTile", "sizeof(int*)"]
        .into_iter()
        .fold(described(source), Cuda::evaluate);
    let code = Bindings::new().generate(&uncached().compile(request).unwrap());
    assert_has(
        code.unwrap(),
        &[
            " K_TILE_TIMES_2:",
            " K_TILE_MINUS_1:",
            " NEG_K_TILE:",
            " SIZEOF_INT_PTR:",
        ],
    );
}

#[test]
fn a_name_that_clashes_never_comes_to_mean_another_kernel() {
    let names_for = |source: &str| {
        let code = Bindings::new()
            .generate(&uncached().compile(described(source)).unwrap())
            .unwrap();
        let heads = code
            .lines()
            .filter_map(|line| line.strip_prefix("pub struct Add"));
        Vec::from_iter(heads.map(str::to_owned))
    };
    let one = "__global__ void add_one(int) {}";
    assert_eq!(names_for(one), ["OneArgs {"]);
    let two = names_for(&format!("{one} __global__ void addOne(int) {{}}"));
    let three = names_for(&format!(
        "{one} __global__ void addOne(int) {{}} __global__ void AddOne(int) {{}}"
    ));
    assert_eq!((two.len(), three.len()), (2, 3));
    assert!(
        two.iter()
            .all(|name| name != "OneArgs {" && three.contains(name))
    );
}

/// One size, alignment or offset of a random class.
struct Measure {
    /// The kernel that stores it, whose first parameter points to the class.
    kernel: String,
    function: String,
    member: String,
}

/// Turns each of a case's measuring variables into a kernel. Sizes and offsets then come from the addresses in the
/// generated code, and owe nothing to the front end that writes the debug information.
fn with_kernels(case: &str) -> (String, Vec<Measure>) {
    let mut text = String::new();
    let mut measures = Vec::new();
    for line in case.lines() {
        let Some((_, variable)) = line.split_once("__device__ int ") else {
            text += &format!("{line}\n");
            continue;
        };
        let (kernel, call) = variable.split_once(" = ").unwrap();
        let (function, rest) = call.split_once('(').unwrap();
        let (arguments, _) = rest.split_once(')').unwrap();
        let (class, member) = arguments.split_once(", ").unwrap_or((arguments, ""));
        let value = match function {
            "sizeof" => "(char*)(p + 1) - (char*)p".to_owned(),
            "alignof" => format!("alignof({class})"),
            "OFFSET" => format!("(char*)&p->{member} - (char*)p"),
            _ => continue,
        };
        text += &format!(
            "extern \"C\" __global__ void {kernel}({class}* p, int* out) {{ *out = {value}; }}\n"
        );
        measures.push(Measure {
            kernel: kernel.to_owned(),
            function: function.to_owned(),
            member: member.to_owned(),
        });
    }
    (text, measures)
}

/// The fields that lead to `member` in Rust, through the anonymous classes that hold it.
fn path_to(member: &str, class: &str, signatures: &Signatures) -> Option<String> {
    let fields = &signatures.classes[class].fields;
    for field in fields {
        if field.name == member {
            return Some(member.to_owned());
        }
        let is_alone = fields
            .iter()
            .filter(|each| each.name.is_empty() && each.offset == field.offset)
            .count()
            == 1;
        if field.name.is_empty()
            && is_alone
            && let Type::Class(inner) = &field.ty
            && let Some(rest) = path_to(member, inner, signatures)
        {
            return Some(format!("anonymous_at_{}.{rest}", field.offset));
        }
    }
    None
}

#[test]
fn random_classes_have_the_compilers_layouts() {
    let compiler = uncached();
    let mut cases = Cases::new();
    let mut measures = HashMap::new();
    for seed in 0..120 {
        let (text, own) = with_kernels(&Generator::case(seed));
        cases.insert(seed, text);
        measures.insert(seed, own);
    }
    let request = |source: String| {
        Cuda::new("k.cu", source)
            .arch(PTX_ARCH)
            .like_nvcc(true)
            .option("-w")
    };
    compile_what_can_be(
        &mut cases,
        &|source| match compiler.compile(request(source)) {
            Ok(_) => Ok(String::new()),
            Err(error) => Err(format!("{error}\n{:?}", error.diagnostics())),
        },
    );
    let output = loop {
        let source = COMMON.to_owned() + &String::from_iter(cases.values().map(String::as_str));
        let error = match compiler.compile(request(source).signatures(true)) {
            Ok(output) => break output,
            Err(error) => error,
        };
        // NVRTC's code is at odds with its own `sizeof` for a few of them.
        let (_, class) = error.message().split_once("code gives `n").unwrap();
        let (seed, _) = class.split_once("::").unwrap();
        cases.remove(&seed.parse().unwrap()).unwrap();
    };
    let code = Bindings::new().generate(&output).unwrap();

    let mut assertions = Vec::new();
    for measure in cases.keys().flat_map(|seed| &measures[seed]) {
        if let Some(in_rust) = in_rust(measure, &output, &code) {
            let (_, rest) = output
                .ptx()
                .unwrap()
                .split_once(&format!(".entry {}(", measure.kernel))
                .unwrap();
            let (body, _) = rest.split_once("\n}").unwrap();
            assertions.push(format!(
                "const _: () = assert!({in_rust} == {});",
                stored_in(body)
            ));
        }
    }
    assert!(
        cases.len() > 40 && assertions.len() > 300,
        "{} cases, {} checks",
        cases.len(),
        assertions.len()
    );
    println!("{} cases, {} checks", cases.len(), assertions.len());
    check_with("rustc", &[&output], &assertions.join("\n"));
}

/// The same measure as an expression on the generated `code`. `None` if Rust has only bytes there.
fn in_rust(measure: &Measure, output: &Output, code: &str) -> Option<String> {
    let arguments = format!("pub struct {}Args", measure.kernel.replace("case", "Case"));
    let (_, fields) = code.split_once(&arguments).unwrap();
    let (name, _) = fields
        .split_once("MutPtr<")
        .unwrap()
        .1
        .split_once('>')
        .unwrap();
    let signatures = output.signatures().unwrap();
    let pointer = output.signature(&measure.kernel).unwrap().parameters[0]
        .ty
        .to_string();
    let cpp_name = pointer.trim_end_matches('*');
    let Class {
        size, alignment, ..
    } = &signatures.classes[cpp_name];
    match measure.function.as_str() {
        "sizeof" => Some(format!("size_of::<m0::{name}>()")),
        // No Rust type has a size that is not a multiple of its alignment.
        "alignof" if !size.unwrap().is_multiple_of(alignment.unwrap()) => None,
        "alignof" => Some(format!("align_of::<m0::{name}>()")),
        _ => {
            let path = path_to(&measure.member, cpp_name, signatures)?;
            (!is_bytes(code, name, &path))
                .then(|| format!("std::mem::offset_of!(m0::{name}, {path})"))
        }
    }
}

/// Whether the struct `name` has bytes for any class on the way of `path`.
fn is_bytes(code: &str, name: &str, path: &str) -> bool {
    let Some((field, rest)) = path.split_once('.') else {
        return false;
    };
    let (_, body) = code.split_once(&format!(" {name} {{")).unwrap();
    let (ty, _) = body
        .split_once(&format!("pub {field}: "))
        .unwrap()
        .1
        .split_once(',')
        .unwrap();
    ty.starts_with("[u8") || is_bytes(code, ty, rest)
}

fn check_real_files(files: Vec<RealFile>) -> usize {
    let requests = files
        .iter()
        .map(|file| file.request().arch(PTX_ARCH).signatures(true));
    let outputs = Vec::from_iter(
        uncached()
            .compile_all(requests)
            .into_iter()
            .map(Result::unwrap),
    );
    check_with("clippy-driver", &Vec::from_iter(&outputs), "");
    for output in &outputs {
        assert_eq!(
            output.signatures().unwrap().kernels.len(),
            output.kernels().len()
        );
    }
    outputs.iter().map(|output| output.kernels().len()).sum()
}

#[test]
#[ignore = "needs CUDA 12.4 or later"]
fn since_12_4_some_of_candles_kernels() {
    let mut files = candle();
    files.retain(|file| ["affine", "fill", "sort"].contains(&file.stem()));
    assert!(check_real_files(files) > 30);
}

#[test]
#[ignore = "takes five minutes of a core, and needs CUDA 12.4 or later"]
fn long_run_of_all_of_candles_kernels() {
    let count = check_real_files(candle());
    println!("{count} kernels");
    assert!(count > 1500);
}
