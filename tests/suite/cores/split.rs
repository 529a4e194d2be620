//! A file with many kernels is compiled in parts, and gives the kernels that it would give whole.

use rtc_compiler::Cuda;

use super::{WHOLE, assert_same_kernels, traced};
use crate::support::*;

/// Enough kernels for four parts. `k7` stores 7, and each also runs `body`.
pub fn many_kernels(before: &str, body: &str) -> String {
    let mut text = format!("{before}\n");
    for number in 0..32 {
        let body = body.replace('@', &number.to_string());
        text += &format!(
            "extern \"C\" __global__ void k{number}(float* v) {{ *v = {number}; {body} }}\n"
        );
    }
    text
}

fn request(text: &str) -> Cuda {
    Cuda::new("k.cu", text).arch(ARCH)
}

/// Code before the kernels, a body for each, and what the trace says of it.
const FORMS: &[(&str, &str, &str)] = &[
    ("", "", "split into 4 parts"),
    ("#include <stdint.h>", "v[1] = uint8_t(v[2]);", "split"),
    ("int main() {}", "", "split"),
    ("", "printf(\"kernel @\\n\"); printf(\"all\\n\");", "split"),
    ("#include <cmath>", "v[1] = sin(double(v[@])) + cosf(v[1]); printf(\"@\");", "split"),
    ("static __device__ float total; __constant__ float gain[32];", "total += gain[@]; v[1] = total;", "split"),
    ("static __device__ int& slot() { static int x; return x; }", "if (@ % 2) slot() = @; else v[1] = slot();", "split"),
    ("", "__shared__ float own[@ + 1]; own[threadIdx.x] = v[1]; __syncthreads(); v[2] = own[0];", "split"),
    ("extern __shared__ float tile[];", "tile[threadIdx.x] = v[1]; __syncthreads(); v[2] = tile[@];", "split"),
    ("template <int N> __global__ void t(int* v) { *v = N; } template __global__ void t<1>(int*);
      template <> __global__ void t<2>(int* v) { *v = 9; }", "", "split"),
    ("__shared__ float both[64];", "both[threadIdx.x] = v[1]; __syncthreads(); v[2] = both[@];", "share the shared variable `both`"),
    ("__device__ __noinline__ float sum(const float* v, int n) { float s = 0; for (int i = 0; i < n; i++) s += v[i]; return s; }",
     "v[1] = sum(v, @ == 5 ? int(v[3]) : 4);", "share `sum("),
    ("__device__ float twice(float x) { return 2 * x; } __device__ float (*chosen)(float);",
     "if (@ == 0) chosen = twice; else v[1] = chosen(v[2]);", "share calls through pointers"),
    ("extern \"C\" __global__ void k0(float*);", "*(void**)(v + 2) = (void*)k0;", "share the address of `k0`"),
    ("template <int N> __device__ int get() { return N; } typedef int (*Get)();
      template <int N> struct Traits { static constexpr Get get = ::get<N>; };", "v[1] = Traits<@>::get();", "split"),
    ("template <int N> __device__ int target = N; __device__ int* aim = &target<0>;", "*aim = @; v[1] = target<@>;", "split"),
    ("#include <assert.h>", "assert(v[2] > @);", "split"),
    ("struct A { int x; }; __device__ A&& p = A{1}; __device__ A&& q = A{1};", "p.x = @; v[1] = q.x;", "share a variable with no name"),
    ("template <class T, class = void> struct Whole { enum { is = 0 }; };
      template <class T> struct Whole<T, decltype(void(sizeof(T)))> { enum { is = 1 }; };
      struct S; __global__ void early(int* v) { *v = Whole<S>::is; } struct S {};", "v[1] = Whole<S>::is;", "a kernel's body may act"),
    ("namespace n { struct T {}; } template <class X> __device__ constexpr int f(X) { return 0; }
      template <class X> struct W { enum { is = f(X{}) }; }; __global__ void early(int* v) { *v = W<n::T>::is; }
      namespace n { __device__ constexpr int f(T) { return 1; } }", "v[1] = W<n::T>::is;", "a kernel's body may act"),
    ("", "\n#pragma pack(1)\n", "a kernel's body may act"),
];

#[test]
fn each_form_gives_the_wholes_kernels() {
    alone(
        |_| (),
        || {
            let compiler = uncached();
            for (before, body, expected) in FORMS {
                let request = request(&many_kernels(before, body));
                let (output, uses) = traced(&compiler, &request);
                if !since(12, 8) {
                    assert_has(&uses[0], &["compiled whole"]);
                    continue;
                }
                assert_has(&uses[0], &[expected]);
                assert_same_kernels(&output, &compiler.compile(request.option(WHOLE)).unwrap());
            }
        },
    );
}

#[test]
#[ignore = "needs CUDA 12.8 or later"]
fn since_12_8_instantiations_are_dealt_out_too() {
    alone(
        |_| (),
        || {
            let template = "template <int N> __global__ void t(int* v) { static int calls; *v = N + calls++; }";
            let mut named = request(template);
            let mut launches = String::new();
            for number in 0..40 {
                named = named.instantiate(format!("t<{number}>"));
                launches += &format!("t<{number}><<<1, 1>>>(0);");
            }
            let found = request(&format!("{template} void launch() {{ {launches} }}"));
            for request in [named, found] {
                let (output, uses) = traced(&uncached(), &request);
                assert_has(&uses[0], &["split into 4 parts"]);
                assert_eq!(output.symbol("t<7>").unwrap(), "_Z1tILi7EEvPi");
                assert_same_kernels(&output, &uncached().compile(request.option(WHOLE)).unwrap());
            }
        },
    );
}

#[test]
#[ignore = "needs CUDA 12.8 or later"]
fn since_12_8_an_edit_compiles_one_part_and_gives_a_fresh_compiles_image() {
    alone(
        |_| (),
        || {
            let text = many_kernels(
                "",
                "__shared__ float s[8]; s[threadIdx.x] = 1; __syncthreads(); printf(\"@ %f\", s[0]);",
            );
            let request = |text: &str| Cuda::new("k.cu", text).arch("sm_90");
            let edited = request(&text.replace("*v = 7;", "*v = 70;\n")).keep_ptx(true);
            let folder = Folder::new();
            folder
                .cached()
                .compile(request(&text).keep_ptx(true))
                .unwrap();
            let (output, uses) = traced(&folder.cached(), &edited);
            assert_eq!(uses, ["split into 4 parts, of which 3 were reused"]);
            assert_has(output.ptx().unwrap(), &[&70_f32.to_bits().to_string()]);
            for builder in [
                with_workers().jobs(1),
                with_workers().jobs(2),
                with_workers().jobs(5),
                with_workers().no_workers(),
            ] {
                let fresh = builder
                    .no_cache()
                    .build()
                    .unwrap()
                    .compile(&edited)
                    .unwrap();
                assert!(fresh.image() == output.image());
                assert_eq!(fresh.ptx(), output.ptx());
            }
        },
    );
}

#[test]
fn its_warnings_and_errors_are_the_wholes() {
    let before =
        "static __device__ int helper() { return 1; } static __device__ int idle() { return 1; }";
    let text = many_kernels(before, "").replace("*v = 7;", "int unused; *v = helper();");
    let lines = |request| {
        let output = uncached().compile(request).unwrap();
        assert_has(output.log(), &["unused", "idle"]);
        Vec::from_iter(
            output
                .diagnostics()
                .iter()
                .filter_map(|each| Some((each.line?, each.column))),
        )
    };
    let whole = lines(request(&text).option("-lineinfo"));
    assert!(whole.len() >= 2);
    assert_eq!(lines(request(&text)), whole);

    let mistaken = request(&text.replace("*v = 9;", "*v = typo;"));
    let error = fails_with(uncached().compile(mistaken), &["typo", "k.cu:11"]);
    assert_eq!(
        error
            .diagnostics()
            .iter()
            .filter(|each| each.severity == rtc_compiler::Severity::Error)
            .count(),
        1
    );
}

#[test]
fn kernels_that_clash_are_an_error_whatever_their_parts() {
    let clashing = "__global__ void a(float* v) { extern __shared__ float s[]; *v = s[0]; }
        __global__ void b(int* v) { extern __shared__ int s[]; *v = s[0]; }";
    for name in ["b", "c", "d"] {
        let text = many_kernels(&clashing.replace("void b", &format!("void {name}")), "");
        fails_with(uncached().compile(request(&text)), &["incompatible"]);
    }
}

#[test]
fn a_warning_of_the_back_end_is_kept_at_its_line() {
    let kernel = "__global__ void a(int* v) { int x = *v; atomicAdd(&x, 1); *v = x; }";
    let folder = Folder::new();
    for text in [
        many_kernels(kernel, ""),
        format!("{kernel}{}", super::long_comment()),
    ] {
        for line in [1, 2] {
            let moved = request(&("\n".repeat(line - 1) + &text));
            let output = folder.cached().compile(moved).unwrap();
            let [warning] = output.diagnostics() else {
                panic!("{}", output.log());
            };
            assert_has(&warning.message, &["atomic on local memory"]);
            assert_eq!(
                (warning.file.as_deref(), warning.line),
                (Some("k.cu"), Some(line as u32))
            );
        }
    }
}
