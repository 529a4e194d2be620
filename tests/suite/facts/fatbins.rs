//! What a fatbin tells, however it stores its images.

use rtc::nvfatbin::Fatbin;
use rtc_compiler::{Emit, KernelFacts, Link, inspect};

use super::*;
use crate::linkers::nvfatbin;

fn facts_of_each(outputs: &[&Output]) -> Vec<KernelFacts> {
    let mut kernels = Vec::new();
    for output in outputs {
        kernels.extend(inspect(output.image()).unwrap());
    }
    kernels
}

#[test]
fn a_fatbin_has_the_facts_of_its_images() {
    let Some(library) = nvfatbin() else { return };
    for options in packings() {
        let fatbin = pack(&library, options, &CUBIN, &PTX);
        if options.contains(&"-compress-all") {
            assert!(fatbin.len() < CUBIN.image().len(), "it must be compressed");
        }
        let expected = facts_of_each(&[&CUBIN, &PTX]);
        assert_eq!(inspect(&fatbin).unwrap(), expected, "{options:?}");
    }
}

#[test]
fn an_output_prefers_machine_code_and_has_each_archs_spills() {
    if nvfatbin().is_some() {
        let output = compile(reporting("compute_75").arch("sm_90").arch(ARCH));
        let mut spills = Vec::new();
        for kernel in output.facts().unwrap() {
            if kernel.name == "spilling" {
                spills.push((kernel.arch, kernel.spill_store_bytes.is_some()));
            }
        }
        let archs = output.archs().iter();
        let expected: Vec<_> = archs.map(|&arch| (arch, !arch.is_virtual())).collect();
        assert_eq!(spills, expected);
        let first_real = output.archs().iter().find(|arch| !arch.is_virtual());
        assert_eq!(Some(&output.facts_of("spilling").unwrap().arch), first_real);
    }
}

#[test]
fn fatbins_that_follow_one_another_give_each_kernel_once() {
    let Some(library) = nvfatbin() else { return };
    let saxpy = compile(sample("saxpy.cu"));
    let first = pack(&library, &[], &CUBIN, &PTX);
    let second = pack(&library, &[], &saxpy, &PTX);
    let section = [first, vec![0; 8], second].concat();
    let expected = facts_of_each(&[&CUBIN, &PTX, &saxpy]);
    assert_eq!(inspect(&section).unwrap(), expected);
}

#[test]
fn lto_ir_is_left_out_and_is_an_error_when_alone() {
    let Some(library) = nvfatbin() else { return };
    let ir = compile(sample("saxpy.cu").emit(Emit::LtoIr));
    let with_ir = || {
        let mut fatbin = Fatbin::new(&library, &[]).unwrap();
        fatbin.add_lto_ir(ir.image(), "80", "ir", "").unwrap();
        fatbin
    };
    fails_with(inspect(&with_ir().finish().unwrap()), &["holds only IR"]);

    let mut both = with_ir();
    both.add_cubin(CUBIN.image(), "80", "cubin").unwrap();
    let kernels = inspect(&both.finish().unwrap()).unwrap();
    assert_eq!(kernels, facts_of_each(&[&CUBIN]));
}

#[test]
fn images_that_were_compressed_together_are_each_read() {
    let Some(library) = nvfatbin() else { return };
    let options: &[&str] = if since(13, 5) {
        &["-compress-all", "-concat"]
    } else {
        &["-compress-all"]
    };
    let mut fatbin = Fatbin::new(&library, options).unwrap();
    let on_sm_86 = compile(kernels_for("sm_86"));
    fatbin.add_cubin(CUBIN.image(), "80", "8 bytes.").unwrap();
    fatbin.add_cubin(on_sm_86.image(), "86", "").unwrap();
    let fatbin = fatbin.finish().unwrap();
    let is_group = fatbin[16..18] == [0, 1];
    assert_eq!(is_group, since(13, 5));
    let expected = facts_of_each(&[&CUBIN, &on_sm_86]);
    assert_eq!(inspect(&fatbin).unwrap(), expected);
}

#[test]
fn a_link_that_loses_a_fatbins_kernels_fails_however_they_are_stored() {
    let Some(library) = nvfatbin() else { return };
    let not_relocatable = compile(sample("saxpy.cu"));
    for options in packings() {
        let mut fatbin = Fatbin::new(&library, options).unwrap();
        fatbin.add_cubin(not_relocatable.image(), "80", "").unwrap();
        let link = Link::new()
            .source(sample("caller.cu"))
            .source(sample("callee.cu"))
            .image("passed over", fatbin.finish().unwrap());
        for arch in [ARCH, "sm_86"] {
            let linked = in_process().compile(link.clone().arch(arch));
            let kernels = linked.map(|output| output.kernels().to_vec());
            // nvJitLink 12.4 refuses some of these itself.
            fails_with(kernels, &["passed over", "relocatable code for"]);
        }
    }
}

#[test]
fn a_link_does_not_need_the_kernels_of_other_archs() {
    let Some(library) = nvfatbin() else { return };
    for options in packings() {
        let mut fatbin = Fatbin::new(&library, options).unwrap();
        for number in ["80", "86", "90"] {
            let source = format!("extern \"C\" __global__ void on_{number}() {{}}");
            let cubin = compile(Cuda::new("k.cu", source).arch(number).relocatable(true));
            fatbin.add_cubin(cubin.image(), number, "").unwrap();
        }
        let link = Link::new().image("three archs", fatbin.finish().unwrap());
        for (arch, kernel) in [("80", "on_80"), ("89", "on_86"), ("90", "on_90")] {
            assert_eq!(compile(link.clone().arch(arch)).kernels(), [kernel]);
        }
    }
}
