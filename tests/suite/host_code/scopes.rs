//! Host code does not break a file by sharing a word with device code, and is named when it is to blame.
//!
//! The traps whose names start with `scope_` check that nothing is lost by this.

use rtc_compiler::Cuda;

use crate::support::*;

/// NVRTC cannot compile this class.
const TABLE: &str = "struct Table { std::vector<int> rows; };";

fn program(before: &str, value: &str) -> Cuda {
    let before = before.replace("TABLE", TABLE);
    storing(
        &format!("#include <ostream>\n#include <vector>\n{before}"),
        value,
    )
}

#[track_caller]
fn assert_each_stores_four(cases: &[(&str, &str)]) {
    let compiler = uncached();
    for (before, value) in cases {
        match compiler.compile(program(before, value)) {
            Ok(output) => assert_eq!(stored(&output), 4, "{before}"),
            Err(error) => panic!("{before}\n{error}"),
        }
    }
}

#[test]
fn a_name_in_another_scope_is_not_host_codes() {
    assert_each_stores_four(&[
        (
            "TABLE namespace n { struct Table { int i; }; }",
            "sizeof(n::Table)",
        ),
        (
            "namespace h { TABLE } struct Table { int i; };",
            "sizeof(Table)",
        ),
        (
            "TABLE namespace n { typedef int Table; constexpr int s = sizeof(Table); }",
            "n::s",
        ),
        (
            "TABLE struct A { using Table = int; Table t; };",
            "sizeof(A::Table) + 0 * sizeof(A)",
        ),
        (
            "TABLE template <class Table> struct A { Table t; };",
            "sizeof(A<int>)",
        ),
        (
            "TABLE __device__ int f(int Table) { return Table; }",
            "f(4)",
        ),
        (
            "TABLE __device__ int f() { const int Table = 4; return Table; }",
            "f()",
        ),
        (
            "namespace h { using std::no_stand_in; } struct A { int no_stand_in; };",
            "sizeof(A)",
        ),
    ]);
}

#[test]
fn a_name_in_earlier_code_is_not_host_codes() {
    assert_each_stores_four(&[(
        "struct B { typedef int reference; }; struct A : B { reference r; }; void reference(Unknown&);",
        "sizeof(A)",
    )]);
}

#[test]
fn a_host_functions_parameter_needs_no_layout() {
    assert_each_stores_four(&[
        ("TABLE int get(Table t) { return t.rows[0]; }", "4"),
        ("TABLE int* begin(Table& t) { return &t.rows[0]; }", "4"),
        (
            "TABLE Table operator*(const Table& a, const Table&) { return a; }",
            "4",
        ),
        (
            "TABLE Table f(const Table& t) { return t; } __device__ int f(int) { return 4; }",
            "f(1)",
        ),
        ("TABLE struct A { A(const Table&); int i; };", "sizeof(A)"),
    ]);
}

#[test]
fn a_nested_name_needs_no_layout_of_the_class_around_it() {
    assert_each_stores_four(&[
        (
            "class M { public: M(); ~M(); struct P { int i; } p; std::vector<P> all; }; M::~M() {}",
            "sizeof(M::P)",
        ),
        (
            "struct B { virtual void f() = 0; std::vector<int> v; int i; enum { four = 4 }; };
             struct M : B { void f() override {} struct P { int i; }; };",
            "M::four * sizeof(M::P) / 4",
        ),
    ]);
}

#[test]
fn a_friend_that_shares_a_members_name_does_not_keep_everything() {
    assert_each_stores_four(&[(
        "TABLE struct A { constexpr A& operator=(const A&) = default; };
         template <class T> struct B { friend constexpr bool operator!=(B, B) { return true; } };",
        "4",
    )]);
}

#[test]
fn a_host_library_that_device_code_never_names_is_left_out() {
    assert_each_stores_four(&[
        (
            "namespace h { bool operator<(Unknown, int) { return true; } template <int> void get(Unknown) {} }",
            "4",
        ),
        (
            "namespace h { void f(Unknown) {} } __device__ int f(int) { return 4; }",
            "f(1)",
        ),
        ("Unknown operator\"\"_u(const char*) { return {}; }", "4"),
        (
            "template <class> struct Size { int i; }; TABLE template <> struct Size<Table> { Table t; };",
            "sizeof(Size<int>)",
        ),
    ]);
}

#[test]
fn a_using_declaration_goes_with_its_stream_operators() {
    assert_each_stores_four(&[(
        "namespace a { struct S { int i; }; std::ostream& operator<<(std::ostream& o, S) { return o; } }
         namespace b { using a::S; using a::operator<<; } namespace c { using b::operator<<; }",
        "sizeof(b::S)",
    )]);
}

#[test]
fn a_constexpr_function_may_report_a_mistake_as_the_host_does() {
    for report in [
        "std::fprintf(stderr, \"odd\"); std::abort();",
        "throw Table{};",
    ] {
        let before = format!(
            "TABLE constexpr int half(int n) {{ if (n % 2) {{ {report} }} return n / 2; }}
             constexpr int four = half(8);"
        );
        assert_each_stores_four(&[(&before, "four")]);
        fails_with(
            uncached().compile(program(&before, "half(threadIdx.x)")),
            &["calls `half`, which is a host function"],
        );
    }
}

#[test]
fn an_expression_to_instantiate_has_scopes_too() {
    let before =
        "TABLE namespace n { struct Table { int i; }; } struct M { struct P {}; Table t; };
                  template <class, class> __global__ void t() {}";
    let request = program(before, "4").instantiate("t<n::Table, M::P>");
    let output = uncached().compile(request).unwrap();
    assert_eq!(
        output.symbol("t<n::Table, M::P>").unwrap(),
        "_Z1tIN1n5TableEN1M1PEEvv"
    );
}

#[test]
fn an_error_in_host_code_names_the_chain_that_kept_it() {
    let before = "TABLE\nTable load(const char*);\n__device__ int load(int) { return 4; }";
    fails_with(
        uncached().compile(program(before, "load(1)")),
        &[
            "`Table` does not compile",
            "`Table` is kept for `load`, at k.cu:4",
            "`load` is kept for `k`, at k.cu:6",
            "`k` is a kernel\n",
        ],
    );
    fails_with(
        uncached().compile(program(
            "bool operator<(const std::no_stand_in&, int);",
            "4",
        )),
        &[
            "`operator<` does not compile",
            "`operator<` may be used without being named",
        ],
    );
}

#[test]
fn an_error_in_device_code_blames_no_host_code() {
    let result = uncached().compile(program("TABLE", "typo"));
    assert_lacks(fails_with(result, &["typo"]), "could not be set aside");
}

#[test]
fn an_operator_for_a_class_template_goes_with_that_template() {
    let view = "template <class T> struct View { T* items; std::vector<int> rows; };
        template <class T> bool operator==(const View<T>& a, const View<T>& b) { return a.items == b.items; }";
    let pair = "template <class T> struct Pair { T a, b; };
        template <class T> constexpr T operator*(const Pair<T>& p) { return p.a * p.b; }";
    assert_each_stores_four(&[(view, "4"), (pair, "*Pair<int>{2, 2}")]);
}
