//! What PTX tells, as compilers write it and as people save it.

use rtc_compiler::{Link, inspect};

use super::*;
use crate::linkers::nvjitlink;

const BY_HAND: &str = r#"// .entry in_a_comment() { }
.version 7.8
.target sm_80, texmode_independent
.address_size 64
.file 1 "a/*{b.cu", 0, 0
.global .u32 table[2] = {1, 2};
/* .visible .entry in_a_block_comment(.param .u32 a)
   { ret; } */
.visible .entry exact(.param .u32 a);
.visible .entry exact(.param .u32 a) .reqntid 0x10, 4 .maxnreg 32 { { ret; } }
.visible .entry bare { ret; }
.visible .entry kinds(
    .param .u8 a, // )
    .param .u64 .ptr.global.align 32 b,
    .param .f16 c,
    .param .b32 d[010],
    .param .align 4 .b16 e,
    .param .texref f
) .maxntid 64, 2 .minnctapersm 3 .pragma "nounroll"; { ret; }
"#;

#[test]
fn ptx_has_launch_bounds_and_no_resources() {
    let bounded = PTX.facts_of("bounded").unwrap();
    assert_eq!(bounded.arch.to_string(), PTX_ARCH);
    assert_eq!(bounded.max_threads_per_block, Some(128));
    assert_eq!(bounded.min_blocks_per_sm, Some(2));
    assert_eq!(bounded.registers, None);
    assert_eq!(bounded.shared_bytes, None);
    assert_eq!(bounded.local_bytes, None);
    assert_eq!(bounded.spill_store_bytes, None);
}

#[test]
fn ptx_has_the_parameters_of_its_cubin() {
    let with_debug_sections = compile(kernels_for(PTX_ARCH).debug(true));
    for output in [&*PTX, &with_debug_sections] {
        for in_cubin in CUBIN.facts().unwrap() {
            let in_ptx = output.facts_of(&in_cubin.symbol).unwrap();
            if in_cubin.name != "over_aligned" {
                assert_eq!(in_ptx.parameters, in_cubin.parameters, "{in_ptx:?}");
            }
        }
    }
}

#[test]
fn ptx_does_not_guess_an_offset_that_depends_on_the_gpu() {
    let on_sm_90 = compile(kernels_for("sm_90"));
    assert_ne!(
        offsets(on_sm_90.facts_of("over_aligned").unwrap()),
        offsets(CUBIN.facts_of("over_aligned").unwrap())
    );
    let in_ptx = PTX.facts_of("over_aligned").unwrap();
    assert_eq!(offsets(in_ptx), [Some(0), None, None]);
    assert_eq!(sizes(in_ptx), [1, 64, 8]);
}

#[test]
fn ptx_that_was_written_by_hand_is_read_as_ptxas_reads_it() {
    let mut images = vec![BY_HAND.as_bytes().to_vec()];
    if nvjitlink().is_some() {
        let cubin = compile(Link::new().image("by_hand.ptx", BY_HAND).arch(ARCH));
        images.push(cubin.image().to_vec());
    }
    for image in images {
        let kernels = inspect(&image).unwrap();
        let names: Vec<_> = kernels.iter().map(|kernel| &kernel.name).collect();
        assert_eq!(names, ["bare", "exact", "kinds"]);
        let exact = named(&kernels, "exact");
        assert_eq!(exact.required_block_size, Some([16, 4, 1]));
        let kinds = named(&kernels, "kinds");
        assert_eq!(kinds.max_threads_per_block, Some(128));
        assert_eq!(sizes(kinds), [1, 8, 2, 32, 2, 0]);
        assert_eq!(offsets(kinds)[..5], [0, 8, 16, 20, 52].map(Some));
        assert_eq!(offsets(kinds)[5], None);
    }
}

#[test]
fn parameters_are_placed_as_ptxas_places_them() {
    let cases = [
        (".param .u64 .align 16 b", [Some(8), Some(16)]),
        (".param .b8 .align 32 b[4]", [Some(1), Some(5)]),
        (".param .align 8 .align 2 .b8 b[2]", [Some(8), Some(10)]),
        (".align 8 .param .b32 b", [Some(8), Some(12)]),
        (".param .align 1 .b32 b", [Some(4), Some(8)]),
        (".param .u64 .ptr .texref b", [Some(8), Some(16)]),
        // ptxas takes any kernel's parameter of this one's name for a texture.
        (".param .texref texture", [None, Some(4)]),
    ];
    let mut ptx = ".version 7.8\n.target sm_80\n.address_size 64\n".to_owned();
    for (number, (parameter, _)) in cases.iter().enumerate() {
        ptx += &format!(
            ".visible .entry k{number}(.param .u8 a, {parameter}, .param .u8 c) {{ ret; }}\n"
        );
    }
    let mut images = vec![ptx.clone().into_bytes()];
    // An earlier ptxas refuses `.align` after a type.
    if since(12, 9) {
        let cubin = compile(Link::new().image("k.ptx", ptx).arch(ARCH));
        images.insert(0, cubin.image().to_vec());
    }
    for image in images {
        let kernels = inspect(&image).unwrap();
        assert_eq!(kernels.len(), cases.len());
        for (kernel, (parameter, expected)) in kernels.iter().zip(cases) {
            assert_eq!(offsets(kernel)[1..], expected, "{parameter}");
        }
    }
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let expected = inspect(BY_HAND.as_bytes()).unwrap();
    let with_mark = format!("\u{feff}{BY_HAND}");
    let utf16 = with_mark.encode_utf16().flat_map(u16::to_le_bytes);
    for saved in [
        utf16.collect(),
        with_mark.as_bytes().to_vec(),
        BY_HAND.replace('\n', "\r\n").into_bytes(),
        [b"// Latin-1: \xe9\n", BY_HAND.as_bytes()].concat(),
        [BY_HAND.as_bytes(), b"\0"].concat(),
    ] {
        assert_eq!(inspect(&saved).unwrap(), expected);
    }
}

#[test]
fn an_output_lists_its_kernels_whatever_its_inline_assembly_holds() {
    for assembly in ["{", "}", r#"\""#, "é", "// }", "/* { */", ".entry"] {
        let source = format!(
            r#"extern "C" __global__ void a() {{ asm("{assembly}"); }}
               extern "C" __global__ void b() {{ asm("{assembly}"); }}"#
        );
        let request = Cuda::new("k.cu", source).arch(PTX_ARCH);
        for request in [
            request.clone(),
            request.clone().line_info(true),
            request.debug(true),
        ] {
            assert_eq!(compile(request).kernels(), ["a", "b"], "{assembly}");
        }
    }
}
