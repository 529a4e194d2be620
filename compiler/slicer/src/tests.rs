//! Tests of the slicer on text alone. The suite has those that compile what it gives.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Cause, Cut, NESTING_LIMIT, Reference, Refusal, SIZE_LIMIT, Settings, Slice, slice};

const SETTINGS: Settings<'static> = Settings {
    expressions: &[],
    is_relocatable: false,
    default_device: false,
    knows_nvrtc: false,
    cut: Cut::Everywhere,
    verbatim_from: None,
    has_cpp20: false,
    reference: Reference::Nvcc,
    is_system_file: &|file| file == "system.h",
};

fn preprocessed(text: &str) -> String {
    let text = text.replace("GLOBAL", "__attribute__((global))");
    text.replace("DEVICE", "__attribute__((device))")
}

fn try_slice(text: &str) -> Result<Slice, Refusal> {
    slice(&preprocessed(text), &SETTINGS)
}

/// The kept code, with no `#line` and no white space.
fn kept_with(text: &str, settings: &Settings<'_>) -> String {
    let text = slice(&preprocessed(text), settings).unwrap().text;
    let lines = text.lines().filter(|line| !line.starts_with("#line"));
    lines.flat_map(str::split_whitespace).collect()
}

#[track_caller]
fn assert_keeps(text: &str, expected: &str) {
    let expected: String = preprocessed(expected).split_whitespace().collect();
    assert_eq!(kept_with(text, &SETTINGS), expected);
}

#[test]
fn a_launcher_goes_and_what_its_kernel_reaches_stays() {
    assert_keeps(
        "DEVICE int a() { return 1; } DEVICE int b() { return 2; }
         GLOBAL void k() { a(); } void launch() { k<<<1, 1>>>(); }",
        "DEVICE int a() { return 1; } GLOBAL void k() { a(); }",
    );
}

#[test]
fn a_host_function_becomes_a_prototype_and_a_host_variable_a_namespace() {
    assert_keeps(
        "int f() try { g(); } catch (...) {} int x = 1, *y; int g(); GLOBAL void k() { f; x; }",
        "int f(); namespace x {} namespace y {} GLOBAL void k() { f; x; }",
    );
}

#[test]
fn a_class_keeps_its_layout_and_loses_the_members_that_nothing_names() {
    assert_keeps(
        "struct A { A() : n{1} {} void log() {} int n; virtual void v() { log(); } typedef int T; };
         void A::log() {} GLOBAL void k(A) {}",
        "struct A { A(); int n; virtual void v(); }; GLOBAL void k(A) {}",
    );
}

#[test]
fn a_member_access_keeps_only_members() {
    assert_keeps(
        "int x(); GLOBAL void k(int2 a, int2* p) { a.x; p->x; }",
        "GLOBAL void k(int2 a, int2* p) { a.x; p->x; }",
    );
    let with_base = "struct B {}; GLOBAL void k(int2 a) { a.B::x; }";
    assert_keeps(with_base, with_base);
}

#[test]
fn a_declaration_with_a_token_that_is_not_recognised_is_kept_whole() {
    for text in [
        "int f() MACRO DEVICE int x = 1;",
        "auto f() -> A MACRO {}",
        "void f() const 1;",
        "A a -> B;",
    ] {
        assert_keeps(text, text);
    }
}

#[test]
fn only_an_operator_on_a_stream_waits() {
    assert_keeps(
        "std::ostream& operator<<(std::ostream& out, A) { return out; } int operator-(A) { return 1; }",
        "int operator-(A);",
    );
}

#[test]
fn only_relocatable_code_keeps_its_external_device_functions() {
    let text = "DEVICE void f() {} static DEVICE void g() {} inline DEVICE void h() {}";
    assert_keeps(text, "");
    let settings = Settings {
        is_relocatable: true,
        ..SETTINGS
    };
    assert_eq!(kept_with(text, &settings), preprocessed("DEVICEvoidf(){}"));
}

#[test]
fn only_a_system_files_int64_becomes_long() {
    assert_keeps(
        "#line 1 \"system.h\"\ntypedef unsigned long long uint64_t;\n#line 1 \"k.cu\"
         namespace n { typedef long long int64_t; } GLOBAL void k(uint64_t, n::int64_t) {}",
        "typedef unsigned long uint64_t;
         namespace n { typedef long long int64_t; } GLOBAL void k(uint64_t, n::int64_t) {}",
    );
}

#[test]
fn kept_text_stays_on_its_lines() {
    let text =
        "#line 10 \"k.cu\"\nvoid f() {\n}\nGLOBAL void k() {\n\n  a >>= 1;\n#pragma unroll\n}";
    let expected = "\n#line 12 \"k.cu\"\nGLOBAL void k() {\n\n  a >>= 1;\n\
                    #line 15 \"k.cu\"\n#pragma unroll\n#line 16 \"k.cu\"\n}\n";
    assert_eq!(try_slice(text).unwrap().text, preprocessed(expected));
}

#[test]
fn pragmas_that_dropped_code_kept_apart_stay_apart() {
    assert_keeps(
        "#pragma pack(push,1)\nstruct A { int a; };\n#pragma pack(pop)\nvoid f() {}\nvoid g() {}
         #pragma pack(2)\nGLOBAL void k() {}",
        "#pragma pack(push,1) ; #pragma pack(pop) ; #pragma pack(2) GLOBAL void k() {}",
    );
}

#[test]
fn kernel_templates_and_their_use_are_noted() {
    let template = "template <class T> GLOBAL void k(T) {}";
    let summary = try_slice(&format!("{template} void f() {{ k<<<1, 1>>>(1); }}"))
        .unwrap()
        .summary;
    assert!(!summary.has_kernel);
    assert!(summary.uses_kernel_template);
    assert_eq!(Vec::from_iter(summary.kernel_templates.keys()), ["k"]);
    assert!(!try_slice(template).unwrap().summary.uses_kernel_template);
}

#[test]
fn what_may_hide_a_kernel_is_refused_with_its_line() {
    for (text, cause) in [
        ("\nvoid f() { ) }", Cause::UnbalancedBracket),
        ("\nvoid f() {", Cause::UnbalancedBracket),
        ("struct A {}\nnamespace n {}", Cause::NamespaceInDeclaration),
        ("\nGLOBAL int k;", Cause::MisplacedKernelAttribute),
    ] {
        let refusal = try_slice(text).unwrap_err();
        assert_eq!((refusal.cause, refusal.at.line), (cause, 2), "{text}");
    }
}

#[test]
fn size_and_nesting_have_limits() {
    let nested = |depth: usize| "struct A { ".repeat(depth) + &"};".repeat(depth);
    assert!(try_slice(&nested(NESTING_LIMIT - 1)).is_ok());
    assert_eq!(
        try_slice(&nested(100_000)).unwrap_err().cause,
        Cause::TooDeep
    );
    let declarator = format!("int {}a{};", "(".repeat(100_000), ")".repeat(100_000));
    assert!(
        try_slice(&declarator)
            .unwrap()
            .summary
            .has_unparsed_declarations
    );
    let huge = slice(&" ".repeat(SIZE_LIMIT + 1), &SETTINGS);
    assert_eq!(huge.unwrap_err().cause, Cause::TooLarge);
}

/// `template` with each `<<…>>` repeated 30,000 times. In that, `@` is the count and `^` the next one.
fn large(template: &str) -> String {
    let mut text = String::new();
    for part in template.split(">>") {
        let (once, repeated) = part.split_once("<<").unwrap_or((part, ""));
        text += once;
        for count in 0..30_000 {
            let numbered = repeated.replace('@', &count.to_string());
            text += &numbered.replace('^', &(count + 1).to_string());
        }
    }
    text
}

/// A pass whose time grew as a square would take minutes on one of these.
#[test]
fn large_texts_keep_what_is_reached() {
    for template in [
        "<<namespace n@ { int v@; void f@() {} }>> struct A { int reached; };",
        "struct B0 { int reached; }; <<typedef B@ B^;>> typedef B30000 A;",
        "struct A { int reached; <<DEVICE void f@() {}>> } <<a@,>> a;",
        "template struct T<int>; struct A { int reached; <<struct B@;>> } <<a@,>> a;",
        "enum { <<e@ = sizeof(struct S@),>> A, reached };",
        "<<constexpr int f@();>> struct A { friend int reached() MACRO { <<a@;>> } };",
        "struct A { <<[[gnu::packed]]>> int reached; };",
        "<<namespace n@ { int f(); struct B {}; } using namespace n@;>> struct A { DEVICE A() { reached; <<f(); B b@;>> } };",
        "int v; struct A { DEVICE A() { reached; <<{ int v; v; }>> } };",
        "struct A { int reached; } [[<<gnu::packed,>>]] <<[[]]>>;",
    ] {
        let kept = kept_with(&(large(template) + " GLOBAL void k(A) {}"), &SETTINGS);
        assert!(kept.contains("reached"), "{template}");
    }
}

/// Ways to declare `NAME` so that it mentions `USED`. Each has `TAG`, by which it can be found.
const FORMS: [&str; 14] = [
    "DEVICE int NAME(int TAG) { return USED; }",
    "template <class T, int N = (1 > 2)> DEVICE auto NAME(T TAG) -> decltype(T{}) { USED; }",
    "DEVICE int (*NAME(long TAG))() { USED; }",
    "static DEVICE struct TAGr NAME [[nodiscard]] (int TAG) noexcept(USED) { return {}; }",
    "constexpr int TAG = 1 < 2, NAME = USED > 1;",
    "const int NAME[2]{USED, TAG};",
    "typedef struct { int TAG[USED]; } *TAGp, NAME;",
    "typedef int (*NAME)(char (&TAG)[USED]);",
    "template <class T> using NAME = A<T, USED, TAG>;",
    "enum { TAG = USED, NAME };",
    "enum class NAME : unsigned char { TAG = USED };",
    "struct alignas(8) NAME final : B<USED> { int TAG : 3; };",
    "template <class T> struct NAME<T*> { NAME() = default; T TAG{USED}; };",
    "namespace n { inline namespace m { using o::TAG, USED::NAME; } } using namespace n;",
];

const HOST_CODE: [&str; 5] = [
    "",
    "int main() { k<<<1, 1>>>(HOST); }",
    "struct Timer { Timer() : a{HOST}, b(2) {} int a, b; } timer;",
    "template <class T> static void launch(T) { if (HOST < 1) {} }",
    "extern \"C\" { std::vector<int> global = {HOST}; }",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Each declaration mentions an earlier one, or itself, so what a kernel reaches is a chain that is known.
    #[test]
    fn exactly_what_is_reached_is_kept(
        declarations in prop::collection::vec((0..FORMS.len(), 0..12usize, 0..HOST_CODE.len()), 12),
    ) {
        let mut text = String::new();
        for (number, &(form, used, host_code)) in declarations.iter().enumerate() {
            text += HOST_CODE[host_code];
            text += &FORMS[form]
                .replace("NAME", &format!("name{number}"))
                .replace("USED", &format!("name{}", used % (number + 1)))
                .replace("TAG", &format!("tag{number}_"));
        }
        text += "GLOBAL void k() { name11; }";
        let mut is_reached = [false; 12];
        let mut next = 11;
        while !is_reached[next] {
            is_reached[next] = true;
            next = declarations[next].1 % (next + 1);
        }
        let kept = kept_with(&text, &SETTINGS);
        prop_assert!(!kept.contains("HOST"), "{kept}");
        for (number, is_reached) in is_reached.into_iter().enumerate() {
            prop_assert_eq!(kept.contains(&format!("tag{number}_")), is_reached, "{}", text);
        }
    }
}
