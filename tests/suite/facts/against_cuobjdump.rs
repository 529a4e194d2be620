//! The facts agree with what cuobjdump prints for the same image.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::process::Command;

use rtc_compiler::{Cuda, KernelFacts, Link, Request, inspect};

use super::*;
use crate::linkers::{nvfatbin, nvjitlink};

/// What cuobjdump counts as a kernel's shared memory from `sm_90` on, and the driver does not.
const RESERVED_SHARED_BYTES: u64 = 1024;

/// What cuobjdump says of one kernel.
#[derive(Debug, Default)]
struct Dumped {
    /// Such as `REG` and `STACK`. One that is `UNKNOWN` is left out.
    resources: BTreeMap<String, u64>,
    /// The offset and the size, by position.
    parameters: BTreeMap<usize, (usize, usize)>,
    max_threads: Option<u32>,
}

fn cuobjdump(option: &str, image: &[u8]) -> String {
    let program = env::var_os("RTC_TEST_CUOBJDUMP").expect("RTC_TEST_CUOBJDUMP is set");
    let folder = Folder::new();
    let file = folder.write("image", image);
    run(Command::new(program).arg(option).arg(file), 0).stdout
}

/// cuobjdump's text for each cubin of an image.
fn each_cubin(dump: &str) -> Vec<&str> {
    if !dump.contains("Fatbin ") {
        return vec![dump];
    }
    dump.split("Fatbin elf code:").skip(1).collect()
}

fn hexadecimal_numbers(line: &str) -> Vec<usize> {
    let words = line.split_whitespace();
    let numbers = words.filter_map(|word| word.strip_prefix("0x"));
    numbers
        .map(|digits| usize::from_str_radix(digits, 16).unwrap())
        .collect()
}

/// Reads the output of `-res-usage`, in which only a kernel has the constant bank 0.
fn read_resources(usage: &str) -> BTreeMap<String, Dumped> {
    let mut kernels = BTreeMap::new();
    for function in usage.split(" Function ").skip(1) {
        let (symbol, rest) = function.split_once(":\n").unwrap();
        let mut dumped = Dumped::default();
        for field in rest.lines().next().unwrap().split_whitespace() {
            let (name, value) = field.split_once(':').unwrap();
            if value != "UNKNOWN" {
                dumped
                    .resources
                    .insert(name.to_owned(), value.parse().unwrap());
            }
        }
        if dumped.resources.contains_key("CONSTANT[0]") {
            kernels.insert(symbol.to_owned(), dumped);
        }
    }
    kernels
}

/// Reads the output of `-elf`.
fn add_attributes(elf: &str, kernels: &mut BTreeMap<String, Dumped>) {
    for section in elf.split("\n.") {
        let title = section.lines().next().unwrap_or_default();
        let Some(symbol) = title.strip_prefix("nv.info.") else {
            continue;
        };
        let Some(dumped) = kernels.get_mut(symbol) else {
            continue;
        };
        for attribute in section.split("Attribute:\t") {
            let value = attribute.lines().nth(2).unwrap_or_default();
            if attribute.starts_with("EIATTR_KPARAM_INFO") {
                let [_, position, offset, size] = hexadecimal_numbers(value)[..] else {
                    panic!("{attribute}");
                };
                dumped.parameters.insert(position, (offset, size));
            } else if attribute.starts_with("EIATTR_MAX_THREADS") {
                let threads: usize = hexadecimal_numbers(value).into_iter().product();
                dumped.max_threads = Some(threads as u32);
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Code {
    Linked,
    Relocatable,
}

#[track_caller]
fn compare_kernel(facts: &KernelFacts, dumped: &Dumped, code: Code) {
    let both = format!("{facts:?}\n{dumped:?}");
    let parameters = facts.parameters.iter();
    let parameters = parameters.map(|each| (each.offset.unwrap(), each.size));
    assert!(parameters.eq(dumped.parameters.values().copied()), "{both}");
    assert_eq!(facts.max_threads_per_block, dumped.max_threads, "{both}");

    let resources = &dumped.resources;
    let registers = facts.registers.map(u64::from);
    if let Code::Relocatable = code {
        assert!(
            [None, Some(resources["REG"])].contains(&registers),
            "{both}"
        );
        return;
    }
    assert_eq!(registers, Some(resources["REG"]), "{both}");
    let local_bytes = resources
        .get("STACK")
        .map(|stack| stack + resources["LOCAL"]);
    // Some toolkits leave a recursion out of the stack, and before sm_70 any callee might have one.
    let may_recurse =
        facts.name == "recursive" || (facts.name == "calls" && facts.arch.number() < 70);
    // cuobjdump's figure leaves out a function of another image that a pointer may lead to.
    let may_be_unknown = may_recurse || facts.name == "calls_a_pointer";
    if facts.local_bytes.is_some() || !may_be_unknown {
        assert_eq!(facts.local_bytes, local_bytes, "{both}");
    }
    let mut shared_bytes = resources["SHARED"];
    if facts.arch.number() >= 90 && shared_bytes > 0 {
        shared_bytes -= RESERVED_SHARED_BYTES;
    }
    assert_eq!(facts.shared_bytes, Some(shared_bytes), "{both}");
}

/// Compares every kernel that `image` has machine code for, and gives their number.
#[track_caller]
fn compare(image: &[u8], code: Code) -> usize {
    let mut facts = inspect(image).unwrap();
    facts.retain(|kernel| !kernel.arch.is_virtual());
    let cubins: Vec<_> = facts.chunk_by(|a, b| a.arch == b.arch).collect();
    let usage = cuobjdump("-res-usage", image);
    let usage = each_cubin(&usage);
    let elf = cuobjdump("-elf", image);
    let elf = each_cubin(&elf);
    assert_eq!(cubins.len(), usage.len());
    for (index, kernels) in cubins.into_iter().enumerate() {
        assert_has(elf[index], &[&format!("sm={}", kernels[0].arch.number())]);
        let mut dumped = read_resources(usage[index]);
        add_attributes(elf[index], &mut dumped);
        let symbols: BTreeSet<_> = kernels.iter().map(|kernel| &kernel.symbol).collect();
        assert_eq!(symbols, dumped.keys().collect());
        for kernel in kernels {
            compare_kernel(kernel, &dumped[&kernel.symbol], code);
        }
    }
    facts.len()
}

fn compile_and_compare(requests: Vec<impl Into<Request>>, code: Code) {
    let images = requests.len();
    let mut kernels = 0;
    for result in uncached().compile_all(requests) {
        kernels += compare(result.unwrap().image(), code);
    }
    println!("counts: {kernels} kernels in {images} images");
    assert!(images > 0 && kernels >= images);
}

#[test]
#[ignore = "needs cuobjdump"]
fn cubins_for_every_arch() {
    let mut requests = Vec::new();
    for number in nvrtc().supported_archs().unwrap() {
        if number >= 50 {
            requests.push(kernels_for(&format!("sm_{number}")));
        }
    }
    compile_and_compare(requests, Code::Linked);
}

#[test]
#[ignore = "needs cuobjdump"]
fn cubins_with_debug_information_and_from_links() {
    let mut requests = Vec::<Request>::new();
    for arch in arch_of_each_layout() {
        requests.push(kernels_for(arch).debug(true).into());
        if nvjitlink().is_some() {
            let link = Link::new().source(Cuda::file(input("facts.cu"))).arch(arch);
            requests.push(link.clone().lto(true).into());
            requests.push(link.into());
        }
    }
    if nvfatbin().is_some() {
        requests.push(kernels_for(ARCH).arch("sm_90").arch("compute_90").into());
    }
    compile_and_compare(requests, Code::Linked);
}

#[test]
#[ignore = "needs cuobjdump"]
fn relocatable_cubins() {
    let archs = arch_of_each_layout().into_iter();
    let requests = archs.map(|arch| kernels_for(arch).relocatable(true));
    compile_and_compare(requests.collect(), Code::Relocatable);
}

#[test]
#[ignore = "needs cuobjdump, and takes minutes"]
fn long_run_over_the_kernels_of_dfdx() {
    let (files, headers) = dfdx();
    let mut requests = Vec::new();
    for arch in arch_of_each_layout() {
        for file in &files {
            requests.push(Cuda::file(file).include_dir(&headers).arch(arch));
        }
    }
    compile_and_compare(requests, Code::Linked);
}
