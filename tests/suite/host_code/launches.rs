//! A request that names no instantiation gets those that its launchers make.

use rtc_compiler::{Cuda, Output, Severity, Sweep};

use crate::support::*;

const FILL: &str = "template <class T, int N = 1> __global__ void fill(T* v) { *v = T(N); }\n";

/// Host code that follows [`FILL`], and the instantiations that it makes under nvcc.
const LAUNCHERS: &[(&str, &[&str])] = &[
    ("void f(float* v) { fill<<<1, 1>>>(v); }", &["fill<float, 1>"]),
    ("void f(int* v) { fill<int, 2> << <1, 1 >> > (v); }", &["fill<int, 2>"]),
    (
        "#define CASE(N) case N: fill<int, N><<<1, 1>>>(v); break;
        void f(int* v, int n) { switch (n) { CASE(3) CASE(4) } }",
        &["fill<int, 3>", "fill<int, 4>"],
    ),
    (
        "template <int N, class T> void deep(T* v) { if constexpr (N > 1) deep<N / 2>(v); else fill<T, 9><<<1, 1>>>(v); }
        template <class T> void unused(T* v) { fill<T, 8><<<1, 1>>>(v); }
        void f(char* v) { deep<64>(v); }",
        &["fill<char, 9>"],
    ),
    (
        "template <class F> void each_type(F f) { f(short()); f(double()); }
        void f(void* v) { each_type([&](auto zero) { using T = decltype(zero); fill<<<1, 1>>>((T*)v); }); }",
        &["fill<double, 1>", "fill<short, 1>"],
    ),
    (
        "template <class T> struct Filler { T* v; void operator()() { fill<T, 5><<<1, 1>>>(v); } void unused() { fill<T, 6><<<1, 1>>>(v); } };
        int main() { try { Filler<long>{}(); } catch (...) { throw; } }",
        &["fill<long, 5>"],
    ),
    (
        "const void* table[] = {(void*)fill<int, 1>, (void*)&fill<int, 2>};
        void f(int* v) { auto kernel = fill<int, 3>; kernel<<<1, 1>>>(v); void (*deduced)(float*) = fill; deduced<<<1, 1>>>(0); }",
        &["fill<float, 1>", "fill<int, 1>", "fill<int, 2>", "fill<int, 3>"],
    ),
    (
        "void f(int* v) { cudaFuncSetAttribute(fill<int, 7>, cudaFuncAttributeMaxDynamicSharedMemorySize, 1);
        cudaLaunchConfig_t config = {}; cudaLaunchKernelEx(&config, fill<int, 8>, v); }",
        &["fill<int, 7>", "fill<int, 8>"],
    ),
    (
        "#include <iostream>\n#include <memory>\n#include <vector>
        void f(std::vector<float>& a, std::unique_ptr<short[]>& b) { std::cout << a.size() << std::endl;
        auto* v = a.data(); fill<<<a.capacity(), 1>>>(v); fill<<<1, 1>>>(b.get()); }",
        &["fill<float, 1>", "fill<short, 1>"],
    ),
    (
        "namespace n { namespace { enum class Kind { a, b }; template <class> struct Box {};
        template <Kind K, char C, size_t N, template <class> class B, class... T> __global__ void k(T...) {} } }
        void f() { n::k<n::Kind::b, ',', 5, n::Box><<<1, 1>>>(1, n::Box<n::Box<int>>()); }",
        &["n::k<n::Kind::b, ',', 5, n::Box, int, n::Box<n::Box<int>>>"],
    ),
    (
        "template <class T> __device__ T twice(const T& x) { return x + x; } __device__ int same(const int& x) { return x; }
        template <class T, T (*F)(const T&), int (*G)(const int&)> __global__ void map(T* v) { *v = F(*v) + G(1); }
        void f() { map<float, twice<float>, twice<int>><<<1, 1>>>(0); map<int, same, twice<int>><<<1, 1>>>(0); }",
        &["map<float, twice<float>, twice<int>>", "map<int, same, twice<int>>"],
    ),
    (
        "template <class T> __global__ void add(T* v) { *v += 1; } template <class T> __global__ void add(T* v, T x) { *v += x; }
        void f(int* v) { add<<<1, 1>>>(v); add<<<1, 1>>>(v, 2); add<<<1, 1>>>((float*)v, 2.f); }",
        &["(void (*)(float *, float))add<float>", "(void (*)(int *))add<int>", "(void (*)(int *, int))add<int>"],
    ),
    (
        "#include <functional>\n#include <map>\n#include <thread>\n#include <vector>
        template <int N> void go(int* v) { fill<int, N><<<1, 1>>>(v); }
        std::vector<void (*)(int*)> table = {fill<int, 1>}; std::map<int, void (*)(int*)> map = {{0, &fill<int, 2>}};
        void f(int* v) { if (v) table.push_back(fill<int, 3>); else { std::function<void(int*)> g = go<4>; }
        std::thread thread(go<5>, v); if constexpr (sizeof(v) > 1) map[1] = go<6>; }
        template <int N> void g() { if constexpr (N > 1) table.push_back(go<7>); } template void g<1>();",
        &["fill<int, 1>", "fill<int, 2>", "fill<int, 3>", "fill<int, 4>", "fill<int, 5>", "fill<int, 6>"],
    ),
    (
        "#include <functional>\ntemplate <class T> int get(T* v) { fill<<<1, 1>>>(v); return 0; }
        void f(int* v) { std::function<void(short*)> g = [](auto* p) { get(p); }; int *w = v, result = get(w); }",
        &["fill<int, 1>", "fill<short, 1>"],
    ),
    (
        "#include <memory>\nstruct Base { virtual void run() {} };
        template <int N> struct Op : Base { Op(int* v) { fill<int, N><<<1, 1>>>(v); } void run() override { fill<char, N><<<1, 1>>>(0); } };
        void f(int* v) { std::unique_ptr<Base> a = std::make_unique<Op<1>>(v); auto b = std::make_shared<Op<2>>(v); }",
        &["fill<char, 1>", "fill<char, 2>", "fill<int, 1>", "fill<int, 2>"],
    ),
    (
        "template <auto V> __global__ void k(int* v) { *v = sizeof(V); } template <class> struct Box {};
        template <class T> __global__ void box() {} void f(bool* v) { k<-2147483647 - 1><<<1, 1>>>(0); box<Box<bool>><<<1, 1>>>(); fill<<<1, 1>>>(v); }",
        &["box<Box<bool>>", "fill<bool, 1>", "k<(-2147483647 - 1)>"],
    ),
    (
        "template <class T> __global__ void k(T*, int); template <class T> __global__ void k(T*) {} void f(int* v) { k<<<1, 1>>>(v); }",
        &["(void (*)(int *))k<int>"],
    ),
    (
        "#include <thrust/execution_policy.h>\n#include <thrust/sort.h>\n#include <vector>\nstruct P {};
        void f(int* v) { { struct P {}; } std::vector<P> all(sizeof(P)); thrust::sort(thrust::host, v, v + 1); fill<int, sizeof(P)><<<1, 1>>>(v); }",
        &["fill<int, 1>"],
    ),
    (
        "template <class T> int get(T* v) { fill<<<1, 1>>>(v); return 0; } template <class T> void go(T* v) { get(v); }
        template <class... T> void all(T*... v) { (go(v), ...); }
        void f(int* v) { for (int i = get(v); i < 1; i++) {} do {} while (get((char*)v)); all((short*)v, (long*)v); }",
        &["fill<char, 1>", "fill<int, 1>", "fill<long, 1>", "fill<short, 1>"],
    ),
    (
        "#include <memory>\n#include <vector>
        template <class T> struct Array { Array() {} Array(T* v) { resize(v); } void resize(T* v) { fill<<<1, 1>>>(v); } };
        struct Unused { template <class T> void operator()(T* v) { fill<<<1, 1>>>(v); } };
        void f(std::vector<Array<int>>& all, std::unique_ptr<Array<char>>& one) { all.resize(2); all[0].resize(0); one->resize(0); Array<long> a(0); }",
        &["fill<char, 1>", "fill<int, 1>", "fill<long, 1>"],
    ),
    (
        "#include <string>\n#include <type_traits>\nstruct Named { std::string name; }; static_assert(sizeof(Named) > 1, \"\");
        template <class T> void show(T) { if constexpr (std::is_convertible_v<T, std::string>) printf(\"text\"); }
        void f(int* v, Named n) { const size_t bytes = sizeof n; show(n); fill<int, sizeof(*v) + std::is_empty_v<int>><<<1, bytes>>>(v + sizeof(Named)); }",
        &["fill<int, 4>"],
    ),
    (
        "#include <string>\n#include <type_traits>\nstruct Own { int size() const; };
        template <class T, class = void> struct Sized : std::false_type {};
        template <class T> struct Sized<T, std::void_t<decltype(T().size())>> : std::true_type {};
        template <template <class...> class Op, class... T> auto count(T... t) -> decltype(Op<T...>(), sizeof...(T));
        template <class T> struct Runner { template <class U> auto run(U u) -> decltype(T().size() + u.size()); };
        template <class T> template <class U> auto Runner<T>::run(U u) -> decltype(T().size() + u.size()) { fill<char><<<1, 1>>>(0); return 0; }
        void f(int* v, std::string s) { fill<int, Sized<Own>::value + Sized<int>::value + sizeof(count<Sized>(1))><<<1, 1>>>(v); Runner<Own>().run(Own()); }",
        &["fill<char, 1>", "fill<int, 9>"],
    ),
    (
        "#include <string>\nstruct Named { std::string name; }; int use(Named); int use(Named*);
        template <class T> auto only(T t) -> decltype(use(t)) { fill<char><<<1, 1>>>(0); return 0; }
        template <class T> auto pick(T t, int) -> decltype(use(t)) { fill<int><<<1, 1>>>(0); return 0; }
        template <class T> void pick(T, long) { fill<long><<<1, 1>>>(0); }
        void f(Named n) { only(n); pick(&n, 0); }",
        &["fill<char, 1>", "fill<int, 1>"],
    ),
    (
        "#include <string>\nstruct Named { std::string name; }; int use(Named);
        template <class T> auto only(T t) -> decltype(use(t));
        template <class T> auto only(T t) -> decltype(use(t)) { fill<char><<<1, 1>>>(0); return 0; }
        template <class P> auto skip(P p, int n) -> decltype(P() + n * 2) { fill<int><<<1, 1>>>(0); return p; }
        void f(Named n) { only(n); skip(&n, 0); }",
        &["fill<char, 1>", "fill<int, 1>"],
    ),
];

fn request(host_code: &str) -> Cuda {
    Cuda::new("k.cu", format!("{FILL}{host_code}")).arch(PTX_ARCH)
}

fn expressions(output: &Output) -> Vec<String> {
    // CUDA 11 writes a function as its address.
    let symbols = output.symbols();
    symbols
        .map(|(expression, _)| expression.replace('&', ""))
        .collect()
}

fn warnings(output: &Output) -> Vec<String> {
    let mut diagnostics = output.diagnostics().to_vec();
    diagnostics.retain(|each| each.severity == Severity::Warning);
    diagnostics.iter().map(ToString::to_string).collect()
}

#[test]
fn each_form_of_launcher_gives_its_instantiations() {
    let requests = LAUNCHERS.iter().map(|(code, _)| request(code));
    for (result, (code, expected)) in uncached().compile_all(requests).into_iter().zip(LAUNCHERS) {
        let output = result.unwrap_or_else(|error| panic!("{code}\n{error}"));
        assert_eq!(expressions(&output), *expected, "{code}");
        assert_eq!(output.kernels().len(), expected.len(), "{code}");
        assert_eq!(warnings(&output), [""; 0], "{code}");
    }
}

mod against_nvcc {
    use super::*;

    #[test]
    #[ignore = "needs nvcc"]
    fn each_form_of_launcher_gives_nvccs_kernels() {
        let folder = Folder::new();
        for (code, _) in LAUNCHERS {
            let file = folder.write("k.cu", format!("{FILL}{code}"));
            let theirs =
                nvcc::compile(&file, &["-ptx".to_owned(), format!("-arch={PTX_ARCH}")]).unwrap();
            let ours = uncached().compile(request(code)).unwrap();
            let names = |ptx| Vec::from_iter(nvcc::kernels(ptx).into_keys());
            assert_eq!(
                names(ours.ptx().unwrap()),
                names(str::from_utf8(&theirs).unwrap()),
                "{code}"
            );
        }
    }
}

#[test]
fn a_request_that_names_some_gets_only_those() {
    let request = request("void f(float* v) { fill<<<1, 1>>>(v); }");
    let output = uncached()
        .compile(request.instantiate("fill<int, 3>"))
        .unwrap();
    assert_eq!(output.kernels(), ["_Z4fillIiLi3EEvPT_"]);
}

#[test]
fn a_found_kernel_keeps_its_name_in_the_cache_and_in_a_sweep() {
    let folder = Folder::new();
    let request = request("void f(int* v) { fill<int, M><<<1, 1>>>(v); }");
    for is_cached in [false, true] {
        let output = folder
            .cached()
            .compile(request.clone().define("M", 6))
            .unwrap();
        assert_eq!(output.is_cached(), is_cached);
        assert_eq!(output.symbol("fill<int,6>").unwrap(), "_Z4fillIiLi6EEvPT_");
        assert_eq!(stored(&output), 6);
    }
    let variants = uncached()
        .sweep(&Sweep::new(request).parameter("M", [7]))
        .unwrap();
    assert_eq!(variants[0].symbol().unwrap(), "_Z4fillIiLi7EEvPT_");
}

#[test]
fn a_macro_does_not_act_on_a_found_name() {
    let header = format!("{FILL}inline void f(int* v) {{ fill<<<1, 1>>>(v); }}");
    let source = "#include \"fill.h\"\n#define fill nothing\n__global__ void k() {}";
    let request = Cuda::new("k.cu", source)
        .header("fill.h", header)
        .arch(PTX_ARCH);
    assert_eq!(
        expressions(&uncached().compile(request).unwrap()),
        ["fill<int, 1>"]
    );
}

#[test]
fn each_arch_gets_what_is_launched_for_it() {
    let request = request("void f(int* v) { fill<int, __CUDA_ARCH__><<<1, 1>>>(v); }");
    let result = uncached().compile(request.arch("compute_86"));
    if since(12, 4) {
        assert_eq!(
            expressions(&result.unwrap()),
            ["fill<int, 800>", "fill<int, 860>"]
        );
    } else {
        fails_with(result, &["nvFatbin"]);
    }
}

#[test]
fn a_launch_that_gives_nothing_is_a_warning_at_its_line() {
    let each = "template <class F> __global__ void each(F f) {} template <class T> void idle(T* v) { thrust::fill(v, v, 0); } template <class T> void go(T* v) { fill<<<1, 1>>>(v); } \
        template <class T> int get(T* v) { fill<<<1, 1>>>(v); return 0; } struct Local {}; struct Named { std::string name; }; \
        namespace n { namespace { struct P {}; } P hidden(); } namespace n { struct P {}; }";
    for (launch, name, cause) in [
        ("each<<<1, 1>>>([] __device__() {});", "each", "a lambda"),
        (
            "struct Local {}; each<<<1, 1>>>(Local());",
            "each",
            "`each<Local>` has a local type",
        ),
        (
            "each<<<1, 1>>>(n::hidden());",
            "each",
            "`each<n::P>` does not name",
        ),
        (
            "fill<int, sizeof(Named) + 1><<<1, 1>>>(v);",
            "fill",
            "the layout",
        ),
        (
            "fill<int, 2 + std::is_trivially_copyable<Named>::value><<<1, 1>>>(v);",
            "fill",
            "the traits",
        ),
        (
            "int result = get(std::string().data());",
            "get",
            "only nvcc can read",
        ),
        (
            "std::function<void(char*)> g = go;",
            "go",
            "only nvcc can read",
        ),
        ("fill<<<1, 1>>>(typo);", "fill", "\"typo\" is undefined"),
        (
            "using namespace thrust; sort(v, v + 8);",
            "thrust::sort",
            "library's own",
        ),
        (
            "fill<<<1, 1>>>(std::string().data());",
            "fill",
            "only nvcc can read",
        ),
        ("go(std::string().data());", "go", "only nvcc can read"),
        (
            "cub::DeviceScan::InclusiveSum(0, 0, v, v, 8);",
            "cub::DeviceScan",
            "library's own",
        ),
        (
            "using namespace cub; DeviceReduce::Sum(0, 0, v, v, 8);",
            "cub::DeviceReduce",
            "library's own",
        ),
        (
            "thrust::sort(thrust::device, v, v + 8);",
            "thrust::sort",
            "library's own",
        ),
    ] {
        let request = request(&format!(
            "#include <string>\n{each}\nvoid f(int* v) {{ fill<<<1, 1>>>(v);\n{launch} }}"
        ));
        let output = uncached().compile(request).unwrap();
        assert_eq!(expressions(&output), ["fill<int, 1>"]);
        let [warning] = &warnings(&output)[..] else {
            panic!("{launch} gave {:?}", output.diagnostics());
        };
        assert_has(
            warning,
            &[&format!("`{name}` gives no kernel"), cause, "k.cu:5"],
        );
    }
}

/// Compiles each line, as the seventh of a file, and checks what is left and that `name` has a warning there.
fn assert_each_warns(cases: &[(&str, &str)], left: &[&str], cause: &str) {
    let start = "#include <map>\n#include <thread>\n#include <type_traits>\n#include <vector>\n\
        __global__ void plain() {} struct Named { std::string name; }; \
        template <class T> int get(T* v) { fill<<<1, 1>>>(v); return 0; } int first = get((int*)0);";
    let requests = cases
        .iter()
        .map(|(code, _)| request(&format!("{start}\n{code}")));
    let mut failures = Vec::new();
    for (result, (code, name)) in uncached().compile_all(requests).into_iter().zip(cases) {
        let output = result.unwrap_or_else(|error| panic!("{code}\n{error}"));
        let (found, warnings) = (expressions(&output), warnings(&output));
        let parts = [&format!("`{name}` gives no kernel"), cause, "k.cu:7"];
        let is_expected = |warning: &String| parts.iter().all(|part| warning.contains(part));
        if found != left || !warnings.iter().any(is_expected) {
            failures.push(format!("{code}\ngave {found:?} and {warnings:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_launcher_that_only_a_host_library_calls_is_a_warning() {
    let cases = [
        (
            "template <class T> struct Op { Op(T* v) { fill<<<1, 1>>>(v); } }; Op<int> other(0); void f(std::vector<Op<char>>& all) { all.emplace_back(nullptr); }",
            "fill",
        ),
        (
            "template <class T> struct Op { Op() { get((T*)0); } }; struct Layer { Op<char> op; }; std::vector<Layer> all(2);",
            "get",
        ),
        (
            "template <class T> struct Op { ~Op() { get((T*)0); } }; void f(std::unique_ptr<Op<char>>& one) { one.reset(); }",
            "get",
        ),
        (
            "template <class T> struct Op { void run() { get((T*)0); } }; void f(std::map<int, Op<char>>& all) { Op<int>().run(); auto& op = all.at(0); op.run(); }",
            "run",
        ),
        (
            "template <class T> struct Op { void operator()() { get((T*)0); } }; void f() { Op<int>()(); Op<char> op; std::thread(op).join(); }",
            "get",
        ),
        (
            "struct Op { template <class T> void operator()(T* v) { get(v); } }; void f(char* v) { std::thread(Op(), v).join(); }",
            "get",
        ),
        (
            "void f(char* v) { std::thread([](auto* p) { fill<<<1, 1>>>(p); }, v).join(); }",
            "fill",
        ),
    ];
    assert_each_warns(&cases, &["fill<int, 1>"], "only nvcc can read");
}

#[test]
fn a_launcher_that_gets_a_host_librarys_type_is_a_warning_wherever_it_stands() {
    let cases = [
        (
            "void f(std::string s) { auto v = s.data(); for (int i = get(v); i < 1; i++) {} }",
            "get",
        ),
        (
            "void f(std::string s) { for (int i : {get(s.data())}) {} }",
            "get",
        ),
        ("void f(std::string s) { while (get(s.data())) {} }", "get"),
        (
            "void f(std::string s) { int a = 0, b = get(s.data()); }",
            "get",
        ),
        ("int f() { return get(std::string{}.data()); }", "get"),
        (
            "template <class... T> void all(T... s) { (get(s.data()), ...); } void f() { all(std::vector<int>(), std::string()); }",
            "get",
        ),
        (
            "struct S { int n; S(std::string s) : n(get(s.data())) {} };",
            "get",
        ),
        (
            "struct Op { template <class T> Op(T* v) { get(v); } }; void f(std::string s) { const Op op{s.data()}; }",
            "Op",
        ),
        (
            "struct Op { template <class T> Op(T* v) { get(v); } }; void f(std::string s) { new Op(s.data()); }",
            "Op",
        ),
        (
            "struct Op { template <class T> Op(T* v) { get(v); } }; struct Child : Op { Child(std::string s) : Op(s.data()) {} };",
            "Op",
        ),
    ];
    assert_each_warns(&cases, &["fill<int, 1>"], "only nvcc can read");
}

#[test]
fn a_concept_of_a_host_type_decides_no_kernel() {
    let launcher = "#include <concepts>\n#include <string>
        void f(int* v) { fill<int, std::constructible_from<std::string, char*>><<<1, 1>>>(v); }";
    if since(12, 0) {
        let result = uncached().compile(request(launcher).option("-std=c++20"));
        fails_with(result, &["`fill` gives no kernel", "the traits"]);
    }
}

#[test]
fn a_launch_that_measures_a_host_type_is_left_out() {
    let cases = [
        (
            "void f(char* v) { fill<char, sizeof(Named) == 32><<<1, 1>>>(v); }",
            "fill",
        ),
        (
            "void f(char* v, Named* n) { fill<char, sizeof n->name == 32><<<1, 1>>>(v); }",
            "fill",
        ),
        (
            "void f(char* v) { fill<char, alignof(Named) == 8><<<1, 1>>>(v); }",
            "fill",
        ),
        (
            "struct Two { std::string a; int b; }; void f(char* v) { fill<char, offsetof(Two, b) == 32><<<1, 1>>>(v); }",
            "fill",
        ),
        (
            "void f(char* v) { fill<char, std::is_constructible_v<std::string, char*>><<<1, 1>>>(v); }",
            "fill",
        ),
    ];
    assert_each_warns(&cases, &["fill<int, 1>"], "the layout");
}

#[test]
fn any_other_constant_that_measures_a_host_type_leaves_every_launch_out() {
    let cases = [
        (
            "template <class T> void go(char* v) { if constexpr (sizeof(T) == 32) fill<<<1, 1>>>(v); } void f() { go<Named>(0); }",
            "fill",
        ),
        (
            "void f(char* v) { const bool is_32 = sizeof(Named) == 32; fill<char, is_32><<<1, 1>>>(v); }",
            "fill",
        ),
        (
            "template <class T, class = void> constexpr int n = 2; template <class T> constexpr int n<T, std::enable_if_t<sizeof(T) == 32>> = 3; void f(char* v) { fill<char, n<Named>><<<1, 1>>>(v); }",
            "fill",
        ),
        (
            "template <class T, class F> void pick(F f) { if constexpr (sizeof(T) == 32) f('a'); else f(1L); } void f() { pick<Named>([](auto x) { fill<<<1, 1>>>(&x); }); }",
            "fill",
        ),
        (
            "template <int N> void go(char* v) { fill<char, N><<<1, 1>>>(v); } void f() { go<sizeof(Named) == 32>(0); }",
            "fill",
        ),
    ];
    assert_each_warns(&cases, &[], "the layout");
}

#[test]
fn a_users_own_detection_of_a_host_types_member_leaves_every_launch_out() {
    let detections = [
        "template <class T, class = void> constexpr int n = 2; template <class T> constexpr int n<T, std::void_t<decltype(T().c_str())>> = 3;",
        "template <class T, class = void> constexpr int n = 2; template <class T> constexpr int n<T, std::void_t<typename T::traits_type>> = 3;",
        "template <class T> using Text = decltype(std::declval<const T&>().c_str()); template <class T, class = Text<T>> constexpr int test(int) { return 3; } \
        template <class T> constexpr int test(long) { return 2; } template <class T> constexpr int n = test<T>(0);",
        "template <class T> auto test(const T& t, int) -> decltype(t.c_str(), std::true_type()); template <class T> std::false_type test(const T&, long); \
        extern std::string text; template <class T> constexpr int n = decltype(test(text, 0))::value;",
        "template <class P> auto test(P p, int) -> decltype(p->c_str(), std::true_type()); template <class P> std::false_type test(P, long); \
        extern const std::string* text; template <class T> constexpr int n = decltype(test(text, 0))::value;",
        "template <class P, class = void> constexpr int m = 2; template <class P> constexpr int m<P, std::void_t<decltype((*P()).c_str())>> = 3; \
        template <class T> constexpr int n = m<T*>;",
        "template <class T> auto test(const T& t, int) -> decltype(stoi(t), std::true_type()); template <class T> std::false_type test(const T&, long); \
        extern std::string text; template <class T> constexpr int n = decltype(test(text, 0))::value;",
        "auto parses = [](auto&& t) -> decltype(stoi(t)) { return 0; }; \
        template <class F, class = void> constexpr int m = 2; \
        template <class F> constexpr int m<F, decltype(void(std::declval<F>()(std::string())))> = 3; \
        template <class T> constexpr int n = m<decltype(parses)>;",
        "struct A { std::string name; int size; template <class T> auto add(T t) -> decltype(this->size + t); }; \
        template <class T> constexpr int n = __is_trivially_copyable(A);",
        "struct B { std::string name; B* next; int size; template <class T> auto add(T t) -> decltype(next->size + t); }; \
        template <class T> constexpr int n = __is_trivially_copyable(B);",
    ];
    let launcher = "void f(char* v) { fill<char, n<std::string>><<<1, 1>>>(v); }";
    let codes = detections.map(|detection| format!("{detection} {launcher}"));
    let cases = Vec::from_iter(codes.iter().map(|code| (code.as_str(), "fill")));
    assert_each_warns(&cases, &[], "the traits");
}

#[test]
fn a_requires_expression_on_a_host_type_decides_no_kernel() {
    let launchers = [
        "template <class T> concept Text = requires(T t) { t.c_str(); }; void f(int* v) { fill<int, Text<std::string>><<<1, 1>>>(v); }",
        "void go(auto t) { if constexpr (requires { t.c_str(); }) fill<int><<<1, 1>>>(0); else fill<char><<<1, 1>>>(0); } void f() { go(std::string()); }",
        "void go(auto t) { if constexpr (requires { stoi(t); }) fill<int><<<1, 1>>>(0); else fill<char><<<1, 1>>>(0); } void f() { go(std::string()); }",
        "auto test(const auto& t, int) -> decltype(stoi(t), char()); long test(const auto&, long); \
        void f(std::string s) { fill<decltype(test(s, 0))><<<1, 1>>>(0); }",
        "auto parses = []<class S>(const S& s) -> decltype(stoi(s)) { return 0; }; \
        template <class F, class = void> constexpr int m = 2; \
        template <class F> constexpr int m<F, decltype(void(F()(std::string())))> = 3; \
        void f(int* v) { fill<int, m<decltype(parses)>><<<1, 1>>>(v); }",
    ];
    if since(12, 0) {
        for launcher in launchers {
            let request = request(&format!("#include <string>\n{launcher}"));
            let result = uncached().compile(request.option("-std=c++20"));
            fails_with(result, &["`fill` gives no kernel", "the traits"]);
        }
    }
}

#[test]
fn a_requires_expression_on_other_types_keeps_its_kernels() {
    let requirements = [
        "requires { T{t + N}; }",
        "requires(T t) { t + N; }",
        "requires { { T{t} } noexcept -> std::same_as<int>; }",
        "requires { { text + 1 } -> std::same_as<std::string*>; }",
    ];
    if since(12, 0) {
        for requirement in requirements {
            let launcher = format!(
                "#include <concepts>\n#include <string>
                template <std::integral T, int N> void go(T t, std::string* text) {{ if constexpr ({requirement}) fill<T, N><<<1, 1>>>(0); }}
                void f(std::string text) {{ go<int, 3>(1, &text); }}"
            );
            let result = uncached().compile(request(&launcher).option("-std=c++20"));
            let output = result.unwrap_or_else(|error| panic!("{requirement}\n{error}"));
            assert_eq!(expressions(&output), ["fill<int, 3>"], "{requirement}");
        }
    }
}

#[test]
fn a_file_whose_templates_give_nothing_is_an_error() {
    let unlaunched = uncached().compile(request("int main() {}"));
    fails_with(
        unlaunched,
        &["no kernel is left", "`fill`", "--instantiate"],
    );
    let local = request("int main() { enum Local {}; fill<<<1, 1>>>((Local*)0); }");
    fails_with(
        uncached().compile(local),
        &["error: this use of `fill` gives no kernel"],
    );
}

#[test]
fn a_file_with_no_kernel_gives_an_empty_image_and_a_note() {
    for source in [
        "int main() {}",
        "__device__ int f() { return 1; }",
        "#include \"fill.h\"\nint main() {}",
    ] {
        let request = Cuda::new("k.cu", source).header("fill.h", FILL).arch(ARCH);
        let output = uncached()
            .compile(request.option("-Werror=all-warnings"))
            .unwrap();
        assert_eq!(output.facts().unwrap(), []);
        let note = output.diagnostics().last().unwrap();
        assert_eq!(
            (note.severity, note.message.as_str()),
            (Severity::Note, "k.cu has no kernel")
        );
    }
}

#[test]
fn a_launcher_may_have_cpp20s_forms() {
    let launcher =
        "void f(int* v) { [&]<int N>() { fill<int, N><<<1, 1>>>(v); }.template operator()<4>(); }";
    let result = uncached().compile(request(launcher));
    if since(12, 0) {
        assert_eq!(expressions(&result.unwrap()), ["fill<int, 4>"]);
    } else {
        fails_with(result, &["`fill`"]);
    }
}
