//! Checking Rust's types against a signature when the program runs.

use std::ffi::c_void;

use cudarc::driver::{CudaSlice, CudaView};
use rtc_compiler::{Argument, Output, fields};

use super::described;
use crate::support::*;

fn kernel_taking(parameter: &str) -> Output {
    let source = format!(
        "#include <cuda_bf16.h>\n#include <cuda_fp16.h>
        enum class Mode : short {{ A }};
        struct Base {{ int numRows; float* x; }};
        struct Params : Base {{ float eps, bias; int type[2]; }};
        __global__ void k(int first, {parameter} given) {{}}"
    );
    uncached().compile(described(&source)).unwrap()
}

#[allow(non_camel_case_types)]
struct f16(#[allow(dead_code)] u16);

#[test]
fn arguments_are_checked_by_their_kinds() {
    let cases = [
        (
            "float",
            vec![Argument::of(&2.0_f32)],
            vec![Argument::of(&2), Argument::of(&2.0_f64)],
        ),
        (
            "unsigned",
            vec![Argument::of(&2_u32), Argument::of(&2_i32)],
            vec![Argument::of(&2.0_f32), Argument::of(&2_usize)],
        ),
        (
            "size_t",
            vec![Argument::of(&2_u64)],
            vec![Argument::of_type::<*const u8>(), Argument::of(&&2_usize)],
        ),
        ("bool", vec![Argument::of(&true)], vec![Argument::of(&1_u8)]),
        (
            "Mode",
            vec![Argument::of(&0_i16)],
            vec![Argument::of(&0_i32)],
        ),
        (
            "float4",
            vec![Argument::of(&[0.0_f32; 4])],
            vec![Argument::of(&[0.0_f32; 3]), Argument::of(&0_u128)],
        ),
        (
            "half",
            vec![Argument::of(&f16(0))],
            vec![Argument::of(&2_u16)],
        ),
        (
            "__nv_bfloat16*",
            vec![Argument::of_type::<*mut c_void>()],
            vec![Argument::of_type::<CudaSlice<f16>>()],
        ),
        (
            "void*",
            vec![Argument::of_type::<CudaSlice<u8>>()],
            vec![Argument::of(&vec![0_u8])],
        ),
        (
            "const float*",
            vec![
                Argument::of_type::<*const f32>(),
                Argument::of_type::<&mut CudaSlice<f32>>(),
                Argument::of_type::<CudaView<'_, f32>>(),
            ],
            vec![
                Argument::of(&4_usize),
                Argument::of_type::<CudaSlice<f64>>(),
                Argument::of_type::<CudaView<'_, i32>>(),
                Argument::of(&&0.0_f32),
                Argument::of(&Box::new(0.0_f32)),
            ],
        ),
    ];
    for (parameter, right, wrong) in cases {
        let output = kernel_taking(parameter);
        let check = |argument: &Argument| {
            output.check_arguments("k", &[Argument::of(&1), argument.clone()])
        };
        for argument in &right {
            check(argument).unwrap();
        }
        for argument in &wrong {
            let Err(error) = check(argument) else {
                panic!("{argument:?} passed for {parameter}");
            };
            assert_has(error, &["parameter 2 of the kernel `k`", " given`"]);
        }
    }
}

#[test]
fn a_wrong_count_shows_the_declaration() {
    let result = kernel_taking("float*").check_arguments("k", &[Argument::of(&1)]);
    fails_with(
        result,
        &["`k(int first, float* given)` takes 2 arguments, but was given 1"],
    );
}

#[repr(C)]
struct Base {
    num_rows: i32,
    x: u64,
}

#[repr(C)]
struct Params<Eps> {
    base: Base,
    eps: Eps,
    bias: f32,
    r#type: [i32; 2],
}

#[repr(C)]
struct Exchanged {
    num_rows: i32,
    x: *mut f32,
    bias: f32,
    eps: f32,
    r#type: [i32; 2],
}

#[test]
fn a_struct_is_checked_by_its_fields() {
    let output = kernel_taking("const Params*");
    let check = |fields| output.check_struct("Params", &fields);
    check(fields!(Params<f32> { base.num_rows, base.x, eps, bias, r#type })).unwrap();
    for (fields, cause) in [
        (
            fields!(Exchanged {
                num_rows,
                x,
                bias,
                eps,
                r#type
            }),
            "`eps` is at offset 16 in C++, but at 20 in Rust",
        ),
        (
            fields!(Params<i32> { base.num_rows, base.x, eps, bias, r#type }),
            "`eps` is `float` in C++, but `i32` in Rust",
        ),
        (
            fields!(Params<f32> { base.num_rows, base.x, eps, bias }),
            "lacks the field `int[2] type`, at offset 24",
        ),
        (
            Argument::of_type::<Base>(),
            "32 bytes in C++, but 16 in Rust",
        ),
    ] {
        fails_with(check(fields), &["the class `Params`", cause]);
    }
    fails_with(
        output.check_struct("Absent", &Argument::of(&1)),
        &["`Absent`", "Params"],
    );

    let exchanged = [
        Argument::of(&1),
        fields!(Exchanged {
            num_rows,
            x,
            bias,
            eps,
            r#type
        }),
    ];
    let result = kernel_taking("Params").check_arguments("k", &exchanged);
    fails_with(result, &["`Params given`", "`eps` is at offset 16"]);
}
