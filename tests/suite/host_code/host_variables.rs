//! A kernel that reads a host variable of any kind is an error, as under nvcc.

use super::program;
use crate::support::*;

/// A declaration, an expression that reads what it declares, and a part of the error.
const READS: [(&str, &str, &str); 19] = [
    (
        "struct C { int n = 1; }; inline auto& config() { static C c; return c; }",
        "config().n",
        "calls `config`",
    ),
    (
        "auto next() { static int n; return n++; }",
        "next()",
        "calls `next`",
    ),
    (
        "struct C { static auto& one() { static int n; return n; } };",
        "C::one()",
        "calls `one`",
    ),
    (
        "template <class T> auto& slot() { static T t; return t; }",
        "slot<int>()",
        "calls `slot`",
    ),
    (
        "struct C { static int n; }; int C::n = 4;",
        "C::n",
        "host variable 'n'",
    ),
    ("struct C { static int n; };", "C().n", "host variable 'n'"),
    (
        "struct C { static inline int m = 1, n[2] = {}; };",
        "*&C::n[1]",
        "host variable 'n'",
    ),
    (
        "template <class T> struct C { static T n; }; template <class T> T C<T>::n = 4;",
        "C<int>::n",
        "host variable 'n'",
    ),
    (
        "struct C { static const int n; };",
        "C::n",
        "host variable 'n'",
    ),
    ("template <class T> T n = 4;", "n<int>", "host variable"),
    ("extern const int n;", "n", "host variable"),
    ("struct C { int size; } n = {4};", "n.size", "host variable"),
    ("static struct { int size; } n;", "n.size", "host variable"),
    (
        "enum Mode { slow, fast } n = fast;",
        "n == slow",
        "host variable",
    ),
    ("decltype(1) n = 4;", "n", "host variable"),
    ("constexpr int four = 4; int n(four);", "n", "host variable"),
    ("int n = 4, *const none = nullptr;", "n", "host variable"),
    (
        "namespace a { struct n {}; } int n = 4;",
        "n",
        "host variable 'n'",
    ),
    (
        "int pick(); const int n = pick();",
        "n",
        "dynamic initialization",
    ),
];

#[test]
fn a_read_of_a_host_variable_is_an_error() {
    let mut faults = Vec::new();
    for (declaration, value, message) in READS {
        for is_relocatable in [false, true] {
            let request = program(declaration, value).relocatable(is_relocatable);
            match uncached().compile(request) {
                Err(error) if error.to_string().contains(message) => {}
                Err(error) => faults.push(format!("{declaration}: {error}")),
                Ok(_) => faults.push(format!("{declaration} compiles")),
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_host_variable_that_no_kernel_reads_does_no_harm() {
    let before = "
        struct Counted { static int n; static const int known; int size; }; int Counted::n = 1;
        const int Counted::known = 2;
        template <class T> struct Probe { static T made; enum { size = sizeof(made) }; };
        struct Config { int size; } config = {1};
        enum Mode { slow, fast } mode = slow;
        namespace a { struct shape {}; } int shape = 1;
        template <class T> T scale = 1;
        auto& one() { static Config c; return c; }
        __device__ int sum(int n, int config, int mode, int shape, int scale) {
            return n + config + mode + shape + scale;
        }";
    let value = "sum(Counted::known, sizeof(Config), fast, Probe<short>::size, sizeof(one()))";
    for is_relocatable in [false, true] {
        let request = program(before, value).relocatable(is_relocatable);
        let output = uncached().compile(request).unwrap();
        let (_, kernel) = output.ptx().unwrap().split_once(".entry").unwrap();
        assert_eq!(stored_in(kernel), 13);
        assert_eq!(output.diagnostics().len(), 1, "{:?}", output.diagnostics());
    }
}
