//! Kernels' signatures, constants, and what is made from them.

mod checks;
mod command;
mod generated;
mod gpu;
// These run rustc, and their random classes are in GCC's dialect.
#[cfg(target_os = "linux")]
mod rust;

use rtc_compiler::signature::{Class, Scalar, Signatures, Type};
use rtc_compiler::{Bundle, Compiler, Cuda, Emit, ErrorKind, Mode, Output, Sweep};

use crate::support::*;

/// The parameters as C++ would declare them.
#[track_caller]
fn declaration(output: &Output, kernel: &str) -> String {
    let parameters = &output.signature(kernel).unwrap().parameters;
    let declared = parameters
        .iter()
        .map(|each| format!("{} {}", each.ty, each.name));
    Vec::from_iter(declared).join(", ")
}

fn layout(class: &Class) -> String {
    let fields = class
        .fields
        .iter()
        .map(|each| format!("{} {} @{}", each.ty, each.name, each.offset));
    format!(
        "{:?} {:?}: {}",
        class.size,
        class.alignment,
        Vec::from_iter(fields).join(", ")
    )
}

fn described(source: &str) -> Cuda {
    Cuda::new("k.cu", source).arch(PTX_ARCH).signatures(true)
}

fn awkward() -> Cuda {
    let widest = if cfg!(windows) {
        "long long"
    } else {
        "__int128"
    };
    described(&source("awkward_types.cu"))
        .define("WIDEST_INTEGER", widest)
        .option("-w")
}

#[test]
fn both_modes_give_the_parameters_and_leave_the_image_as_it_is() {
    let compiler = uncached();
    for (mode, arch) in [(Mode::Nvrtc, ARCH), (Mode::Nvcc, PTX_ARCH)] {
        let request = Cuda::new("typed.cu", source("typed.cu"))
            .arch(arch)
            .like_nvcc(mode == Mode::Nvcc);
        let plain = compiler.compile(&request).unwrap();
        fails_with(plain.signatures(), &["Cuda::signatures(true)"]);
        let output = compiler
            .compile(request.evaluate("sizeof(Params)"))
            .unwrap();
        assert_eq!(output.mode(), Some(mode));
        assert!(output.image() == plain.image());
        assert_eq!(output.diagnostics(), plain.diagnostics());
        assert_eq!(
            declaration(&output, "mixed"),
            "Params params, const int* in, int8_t small, double* out, Mode mode, Packed packed, float alpha, \
             Word word, size_t count, short2 pair"
        );
        assert_eq!(
            declaration(&output, "scale<float>"),
            "float* values, float factor"
        );
        assert_eq!(
            layout(&output.signatures().unwrap().classes["Params"]),
            "Some(64) Some(16): int rows @0, const float* weights @8, bool is_negated @16, float eps @24, \
             float bias @28, float4 tint @32, __half gain @48"
        );
    }
}

#[test]
fn awkward_classes_have_their_layouts_and_full_names() {
    let output = uncached().compile(awkward()).unwrap();
    let Signatures { classes, enums, .. } = output.signatures().unwrap();
    // Windows never puts a member into the padding at the end of a base.
    let derived = if cfg!(windows) {
        "Some(24) Some(8): int64_t wide @0, int8_t x @8, int8_t x @16"
    } else {
        "Some(16) Some(8): int64_t wide @0, int8_t x @8, int8_t x @9"
    };
    for (name, expected) in [
        ("Derived", derived),
        ("Dynamic", "Some(16) Some(8): "),
        ("Declared", "None None: "),
        (
            "Node",
            "Some(24) Some(8): Node* next @0, const float[4]* rows @8, void* callback @16",
        ),
        ("Both", "Some(8) Some(4): int8_t tag @0, int value @1"),
        ("Secret::Inner", "Some(32) Some(32): int8_t c @0"),
        (
            "Secret::anonymous_at_32",
            "Some(4) None: int whole @0, Secret::anonymous_at_32::halves halves @0",
        ),
        ("Vec<float, 3>::Part", "Some(4) Some(4): float value @0"),
        (
            "Vec<short, 2>",
            "Some(4) Some(2): Vec<short, 2>::Part[2] parts @0",
        ),
        ("Unnamed::first", "Some(4) Some(4): int a @0"),
        ("Unnamed::second", "Some(4) Some(4): float b @0"),
        (
            "Vec<lib::Version, 1>::Part",
            "Some(4) Some(4): lib::Version value @0",
        ),
        ("geo::Hidden", "Some(16) Some(16): int8_t c @0"),
        ("geo::Point", "Some(8) Some(8): double x @0"),
        ("geo::Ray", "Some(8) Some(8): float t @0"),
        ("Point", "Some(4) Some(4): float x @0"),
    ] {
        let class = classes
            .get(name)
            .unwrap_or_else(|| panic!("{name} in {:?}", classes.keys()));
        assert_eq!(layout(class), expected, "{name}");
    }
    assert_eq!(classes["Shared"].fields, []);
    let bits = Vec::from_iter(classes["Flags"].fields.iter().map(|each| each.bits.clone()));
    let straddling = &classes["Straddling"].fields[2].bits;
    // On Windows a bit-field lies within a whole unit of its own type.
    if cfg!(windows) {
        assert_eq!(bits, [None, Some(32..35), Some(35..47), None]);
        assert_eq!(*straddling, Some(40..70));
    } else {
        assert_eq!(bits, [None, Some(8..11), Some(11..23), None]);
        assert_eq!(*straddling, Some(16..46));
    }
    assert_eq!(
        enums["Large"].enumerators,
        [("LARGEST".to_owned(), u64::MAX.into())]
    );
    assert_eq!(enums["Switch"].underlying, Scalar::U8);
    assert_eq!(enums["Secret::state"].enumerators[1], ("ON".to_owned(), 1));

    assert_eq!(
        declaration(&output, "pack<int, float>"),
        "int values, float values"
    );
    assert_eq!(declaration(&output, "nothing"), "");
    let kernels = &output.signatures().unwrap().kernels;
    assert_eq!(
        Vec::from_iter(kernels.keys()),
        Vec::from_iter(output.kernels())
    );
}

#[test]
fn options_that_change_the_code_change_no_signature() {
    let compiler = uncached();
    let source = "struct P { short a; };
        static __global__ void k(P p, float unused) {} namespace { __global__ void hidden(P* p) {} }";
    let request = described(source).option("-w");
    for request in [
        request.clone(),
        request.clone().debug(true),
        request.clone().debug(true).option("--dopt=on"),
        request
            .clone()
            .line_info(true)
            .fast_math(true)
            .max_registers(24),
        request.relocatable(true),
    ] {
        let output = compiler.compile(request).unwrap();
        let signatures = output.signatures().unwrap();
        let mut names = Vec::from_iter(signatures.kernels.values().map(|each| each.name.as_str()));
        names.sort_unstable();
        assert_eq!(names, ["hidden", "k"]);
        assert_eq!(
            layout(&signatures.classes["P"]),
            "Some(2) Some(2): short a @0"
        );
    }
}

#[test]
#[cfg(not(windows))]
fn a_long_double_is_refused_since_the_code_puts_what_follows_it_elsewhere() {
    let source = "struct P { long double d; int after; }; __global__ void k(P* p) {}";
    fails_with(
        uncached().compile(described(source)),
        &["`long double`", "write that"],
    );
}

#[test]
fn a_class_whose_code_contradicts_its_size_is_refused() {
    let source = "#pragma pack(2)
        struct alignas(8) Base { __device__ Base() {} float f; int : 13; char last : 2; };
        struct Derived : Base { short next; };
        __global__ void k(Derived* p, int* out) { *out = (char*)&p->next - (char*)p; }";
    let compiler = uncached();
    let in_code = value_of(&compiler, Cuda::new("k.cu", source).arch(PTX_ARCH));
    // Newer releases of NVRTC get it right.
    match compiler.compile(described(source)) {
        Ok(output) => assert_eq!(
            output.signatures().unwrap().classes["Derived"].fields[2].offset,
            in_code as u64
        ),
        Err(error) => assert_has(error, &["`Derived` another layout"]),
    }
}

#[test]
fn instantiations_that_are_named_found_or_swept_have_signatures() {
    let compiler = uncached();
    let template = "template <class T> struct Pair { T a, b; };
        __device__ int counter;
        template <class T> __global__ void k(Pair<T>* pairs, T step) { pairs->a += step; }";
    let named = described(template)
        .instantiate("k<short>")
        .instantiate("&counter");
    let output = compiler.compile(named).unwrap();
    assert_eq!(
        declaration(&output, "k<short>"),
        "Pair<short>* pairs, short step"
    );
    fails_with(
        output.signature("&counter"),
        &["not one of the image's kernels"],
    );

    let launcher = "void launch(Pair<double>* pairs) { k<<<1, 1>>>(pairs, 2.0); }";
    let output = compiler
        .compile(described(&format!("{template}\n{launcher}")))
        .unwrap();
    assert_eq!(
        declaration(&output, "k<double>"),
        "Pair<double>* pairs, double step"
    );
    assert_eq!(
        output.signatures().unwrap().classes["Pair<double>"].size,
        Some(16)
    );

    let sweep = Sweep::new(described(template))
        .instantiate("k<{T}>")
        .parameter("T", ["int", "float"]);
    for (variant, scalar) in compiler
        .sweep(&sweep)
        .unwrap()
        .iter()
        .zip([Scalar::I32, Scalar::F32])
    {
        let signature = variant
            .output()
            .unwrap()
            .signature(variant.symbol().unwrap());
        assert_eq!(signature.unwrap().parameters[1].ty, Type::Scalar(scalar));
    }
}

#[test]
fn a_body_that_matters_is_kept_and_one_that_needs_the_optimiser_is_not() {
    let compiler = uncached();
    let packing = "__global__ void first() {\n#pragma pack(1)\n}
        struct P { char c; int i; }; __global__ void k(P* p) {}";
    let output = compiler.compile(described(packing)).unwrap();
    assert_eq!(output.signatures().unwrap().classes["P"].size, Some(5));

    let addressing = "template <class T> __global__ void child(T value) {}
        __global__ void parent(void** out) { *out = (void*)child<short>; }";
    let output = compiler.compile(described(addressing)).unwrap();
    assert_eq!(declaration(&output, "child<short>"), "short value");

    let optimised = "extern __device__ void absent();
        __global__ void k(int* v) { for (int i = 0; i < 2; ++i) if (i == 7) absent(); }";
    assert!(
        compiler
            .compile(Cuda::new("k.cu", optimised).arch(ARCH).debug(true))
            .is_err()
    );
    let output = compiler.compile(described(optimised)).unwrap();
    assert_eq!(declaration(&output, "k"), "int* v");
}

#[test]
fn constants_have_the_compilers_values_and_types() {
    let source = "#define TWICE(x) (2 * (x))
        template <int N> struct Traits { enum { SMEM = N * 4 + 16 }; };
        enum class Mode : short { Back = -2 };
        enum class Large : unsigned long long { All = ~0ull };
        constexpr double third = 1.0 / 3;
        __global__ void k() {}";
    let cases = [
        ("Traits<4>::SMEM", "32"),
        ("TWICE(GIVEN)", "14"),
        ("Mode::Back", "-2"),
        ("Large::All", "18446744073709551615"),
        ("third", "0.3333333333333333"),
        ("-0.5f", "-0.5"),
        ("0", "0"),
        ("1 < 2", "true"),
        ("~0ull", "18446744073709551615"),
    ];
    for ending in ["", "\nvoid launch() { k<<<1, 1>>>(); }"] {
        let request = Cuda::new("k.cu", format!("{source}{ending}"))
            .arch(PTX_ARCH)
            .define("GIVEN", 7);
        let request = cases
            .iter()
            .map(|case| case.0)
            .fold(request, Cuda::evaluate);
        let output = uncached().compile(request).unwrap();
        for (expression, value) in cases {
            assert_eq!(
                output.constant(expression).unwrap().to_string(),
                value,
                "{expression}"
            );
        }
        let back = output.constant("Mode::Back").unwrap();
        assert_eq!(
            (back.ty(), back.integer::<i8>().unwrap()),
            (Scalar::I16, -2)
        );
        fails_with(back.integer::<u32>(), &["-2", "`u32` cannot hold"]);
        fails_with(
            output.constant("third").unwrap().integer::<i64>(),
            &["double"],
        );
        assert_eq!(output.constant("-0.5f").unwrap().float(), -0.5);
        fails_with(output.constant("GIVEN"), &["Cuda::evaluate"]);
    }
}

#[test]
fn what_is_no_constant_is_an_error_that_names_it() {
    let compiler = uncached();
    let source = "__device__ int counter; struct P { int a; }; __global__ void k() {}";
    for (expression, cause) in [
        ("absent", "not a constant expression"),
        ("counter", "not a constant expression"),
        // It would be one in nvcc's mode, but a constant must not change the image.
        ("sizeof(uint32_t)", "not a constant expression"),
        ("P{1}", "not a number"),
        ("\"text\"", "not a number"),
    ] {
        let request = described(source).evaluate("1").evaluate(expression);
        fails_with(
            compiler.compile(request),
            &[&format!("`{expression}` is {cause}")],
        );
    }
    let error = fails_with(
        compiler.compile(described(source).evaluate("1\n#error")),
        &["evaluate"],
    );
    assert_eq!(error.kind(), ErrorKind::Input);
    let ir = Cuda::new("k.cu", source)
        .arch(ARCH)
        .emit(Emit::LtoIr)
        .signatures(true);
    fails_with(compiler.compile(ir), &["need a cubin, PTX or a fatbin"]);
}

#[test]
#[ignore = "needs nvFatbin"]
fn since_12_4_a_fatbin_has_the_kernels_of_every_arch_unless_they_disagree() {
    let compiler = uncached();
    let fatbin = |source: &str| {
        Cuda::new("k.cu", source)
            .arch("sm_75")
            .arch("sm_90")
            .signatures(true)
    };
    let source = "struct P { int a; }; __global__ void all(P p) {}
        #if __CUDA_ARCH__ >= 900\n__global__ void newer(P* p) {}\n#endif";
    let output = compiler.compile(fatbin(source)).unwrap();
    assert_eq!(declaration(&output, "all"), "P p");
    assert_eq!(declaration(&output, "newer"), "P* p");

    let varying = "struct P { char a[__CUDA_ARCH__]; }; __global__ void k(P* p) {}";
    fails_with(
        compiler.compile(fatbin(varying)),
        &["layout of `P` differs from arch to arch"],
    );
    let constant = fatbin(source).evaluate("__CUDA_ARCH__");
    fails_with(
        compiler.compile(constant),
        &["value of `__CUDA_ARCH__` differs"],
    );
}

#[test]
fn the_cache_keeps_them_and_sees_a_renamed_field() {
    let folder = Folder::new();
    let source = folder.write("k.cu", "#include \"p.h\"\n__global__ void k(P p) {}");
    let plain = Cuda::file(source).arch(PTX_ARCH);
    for (field, is_cached) in [("first", false), ("first", true), ("second", false)] {
        folder.write("p.h", format!("struct P {{ int {field}; }};"));
        folder.cached().compile(&plain).unwrap();
        let output = folder
            .cached()
            .compile(plain.clone().signatures(true))
            .unwrap();
        assert_eq!(output.is_cached(), is_cached);
        assert_eq!(
            output.signatures().unwrap().classes["P"].fields[0].name,
            field
        );
    }
}

/// `signatures.rtcb` was recorded from this request, and pins how signatures are stored.
fn recorded() -> Cuda {
    let source = "enum class E : short { A = -1 };
        struct P { int a[2]; const P* next; unsigned b : 3; E e; void* v; }; __global__ void k(P p) {}";
    described(source).evaluate("sizeof(P)")
}

#[test]
fn a_bundle_carries_them() {
    let folder = Folder::new();
    let recording = with_workers().no_cache().record_bundle().build().unwrap();
    recording.compile(recorded()).unwrap();
    recording.save_bundle(folder.path("new.rtcb")).unwrap();
    let pinned = Bundle::from_bytes(include_bytes!("signatures.rtcb").as_slice());
    for bundle in [Bundle::open(folder.path("new.rtcb")), pinned] {
        let compiler = Compiler::builder()
            .no_cache()
            .no_compile()
            .bundle(bundle.unwrap());
        let output = compiler.build().unwrap().compile(recorded()).unwrap();
        let signatures = output.signatures().unwrap();
        assert_eq!(declaration(&output, "k"), "P p");
        assert_has(
            layout(&signatures.classes["P"]),
            &["int[2] a @0, const P* next @8, unsigned b @16, E e @"],
        );
        assert_eq!(signatures.enums["E"].enumerators, [("A".to_owned(), -1)]);
        let size = output.constant("sizeof(P)").unwrap().integer().ok();
        assert_eq!(size, signatures.classes["P"].size);
    }
}
