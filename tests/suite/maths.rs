//! In nvcc's mode, the maths functions are nvcc's where NVRTC's own differ.

use rtc_compiler::{Cuda, Output};

use crate::support::*;

fn compile(request: Cuda) -> rtc_compiler::Result<Output> {
    in_process().compile(request.like_nvcc(true))
}

/// The value of `expression`, in a function that has a `float x` and an `int n`.
#[track_caller]
fn value_after(before: &str, expression: &str) -> i64 {
    let function = format!("__device__ inline int f(float x, int n) {{ return {expression}; }}");
    let request = storing(&format!("{before}\n{function}"), "f(2, 3)");
    stored(&compile(request).unwrap())
}

#[test]
fn pow_of_an_int_is_a_double_however_it_is_named() {
    for (before, call) in [
        ("", "pow(x, n)"),
        ("", "::pow(x, 2)"),
        ("", "std::pow(x, n)"),
        ("using namespace std;", "pow(x, short(2))"),
        ("using std::pow;", "pow(x, n)"),
        ("#define SQUARE(a) pow(a, 2)", "SQUARE(x)"),
        (
            "template <class T> __device__ auto cube(T a) { using std::pow; return pow(a, 3); }",
            "cube(x)",
        ),
    ] {
        let size = value_after(before, &format!("sizeof({call})"));
        assert_eq!(size, 8, "{before} {call}");
    }
    assert_eq!(value_after("", "sizeof(pow(x, x))"), 4);
}

#[test]
fn pow_of_an_int_does_not_multiply() {
    let ptx_of = |call: &str| {
        let source = format!("__global__ void k(double* v, int n) {{ *v = {call}; }}");
        let output = compile(Cuda::new("k.cu", source).arch(PTX_ARCH)).unwrap();
        let lines = output.ptx().unwrap().lines();
        let code = lines.filter_map(|line| line.split("//").next());
        code.collect::<String>()
    };
    let expected = ptx_of("pow(*v, double(n))");
    assert_eq!(ptx_of("pow(*v, n)"), expected);
    assert_eq!(ptx_of("std::pow(*v, n)"), expected);
}

#[test]
fn isnan_and_its_kin_give_a_bool() {
    let expression = "sizeof(isnan(x)) + sizeof(::isinf(1.0)) + sizeof(std::isfinite(x)) \
                      + sizeof(signbit(x)) + sizeof(isnan(n))";
    assert_eq!(value_after("", expression), 5);

    let own_overload = "struct Q {}; namespace q { __device__ bool isnan(Q) { return true; } }";
    assert_eq!(value_after(own_overload, "sizeof(isnan(x))"), 1);
}

#[test]
fn a_programs_own_pow_is_still_called() {
    for (before, expression, expected) in [
        (
            "struct Dual { float v; };\n\
             __device__ int pow(Dual a, int n) { return sizeof(pow(a.v, n)) * 10; }",
            "pow(Dual{x}, n) + sizeof(pow(x, n))",
            88,
        ),
        (
            "struct Field {\n\
             __device__ int pow(float, int) { return 7; }\n\
             __device__ int square() { return pow(1.f, 2); } };",
            "Field().square() * 10 + sizeof(pow(x, n))",
            78,
        ),
        ("__device__ int pow(int, int) { return 7; }", "pow(n, n)", 7),
        (
            "namespace own { __device__ int pow(float, int) { return 7; }\n\
             __device__ int g() { return pow(1.f, 2); } }",
            "own::g() * 10 + sizeof(::pow(x, n))",
            78,
        ),
        (
            "template <class F> __device__ int g(F pow) { return pow(1.f, 2); }",
            "g([](float, int) { return 7; })",
            7,
        ),
        (
            "template <int N> __device__ int pow(int a) { return a * N; }",
            "pow<2>(n)",
            6,
        ),
        (
            "__device__ int isnan(char*) { return 7; }",
            "isnan((char*)0)",
            7,
        ),
    ] {
        assert_eq!(value_after(before, expression), expected, "{before}");
    }
}

#[test]
fn a_call_that_may_mean_the_programs_own_pow_never_multiplies_in_silence() {
    let before = "__device__ int pow(int, int) { return 7; }";
    let request = storing(before, "pow(1.5f, *v)");
    fails_with(compile(request), &["write_std_pow_or_cast_the_exponent"]);
}

#[test]
fn symbols_keep_the_name_pow() {
    let source = "struct Dual { float v; };\n\
                  __device__ float pow(Dual a, int n) { return pow(a.v, n); }\n\
                  __global__ void pow(float* v, int n, int) { *v = pow(Dual{*v}, n); }";
    let request = Cuda::new("k.cu", source).arch(PTX_ARCH).relocatable(true);
    let output = compile(request).unwrap();
    assert_has(output.ptx().unwrap(), &["_Z3pow4Duali", "_Z3powPfii"]);
}

mod gpu {
    use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
    use cudarc::nvrtc::Ptx;

    use super::*;

    const SOURCE: &str = "\
        extern \"C\" __global__ void powers(double* v, float beta, int step, double base, int n) {\n\
            v[0] = 1 - pow(beta, step);\n\
            v[1] = pow(base, n);\n\
            v[2] = std::pow(1.1, 300);\n\
        }";

    /// Multiplying is off by millions of units in the last place for a `float`, and by several for a `double`.
    #[track_caller]
    fn assert_close(found: f64, expected: f64, units: u64) {
        let distance = found.to_bits().abs_diff(expected.to_bits());
        assert!(distance <= units, "{found:e} is not {expected:e}");
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn pow_of_an_int_gives_nvccs_values() {
        let output = compile(Cuda::new("k.cu", SOURCE)).unwrap();
        let context = CudaContext::new(0).unwrap();
        let image = Ptx::from_binary(output.image().to_vec());
        let module = context.load_module(image).unwrap();
        let kernel = module.load_function("powers").unwrap();
        let stream = context.default_stream();
        let mut result = stream.alloc_zeros::<f64>(3).unwrap();
        let mut launch = stream.launch_builder(&kernel);
        launch.arg(&mut result).arg(&0.999f32).arg(&1000i32);
        launch.arg(&1.1f64).arg(&300i32);
        // SAFETY: these are the kernel's arguments, and it writes three numbers.
        unsafe { launch.launch(LaunchConfig::for_num_elems(1)) }.unwrap();

        let values = stream.clone_dtoh(&result).unwrap();
        assert_close(values[0], 1.0 - f64::from(0.999f32).powf(1000.0), 2);
        let correctly_rounded = f64::from_bits(4_792_686_042_415_031_221);
        assert_close(values[1], correctly_rounded, 2);
        assert_close(values[2], correctly_rounded, 2);
    }
}
