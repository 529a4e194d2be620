//! In nvcc's mode, a literal with characters outside ASCII has nvcc's value.

#![cfg(target_os = "linux")]

use crate::support::*;

/// Each expression, and its value under nvcc 13.5.
const VALUES: [(&str, i64); 24] = [
    (r#"sizeof("µ")"#, 3),
    (r#"sizeof("\u00b5m")"#, 4),
    (r#""\u00b5"[0]"#, -62),
    (r#""\u20ac1"[3]"#, 49),
    (r#"sizeof("\U0001F600")"#, 5),
    (r#"sizeof("\\u00b5")"#, 7),
    (r#"sizeof(u8"µm")"#, 4),
    (r#"sizeof(u8"\u00b5\xc2")"#, 4),
    (r#"L"µm"[0]"#, 181),
    (r#"sizeof(u"😀")"#, 6),
    (r#"U"😀"[0]"#, 0x1f600),
    (r#"sizeof("µ" L"a")"#, 12),
    (r#"sizeof(u"a" "µ" "\u00b5")"#, 8),
    (r#"sizeof("µ" u8"a")"#, 4),
    (r#"sizeof(R"(µ\u00b5)")"#, 9),
    (r#"sizeof(LR"x(µ\u00b5")x")"#, 36),
    (r#"sizeof(u8R"(µ)")"#, 3),
    ("sizeof(uR\"(µ\n)\")", 6),
    (r#"sizeof(R"(µ)" U"")"#, 8),
    ("L'µ'", 181),
    ("u'€'", 0x20ac),
    ("U'😀'", 0x1f600),
    (r"'\u00b5'", -15691),
    (r#"u"µm"_length"#, 2),
];

#[test]
fn each_literal_has_nvccs_value() {
    let before = "constexpr int operator\"\"_length(const char16_t*, size_t n) { return n; }";
    let mut source = format!("{before}\n__device__ int check() {{\n");
    for (number, (expression, value)) in VALUES.iter().enumerate() {
        source += &format!("static_assert({expression} == {value}, \"case {number}\");\n");
    }
    source += "return 7; }";
    let request = storing(&source, "check()").like_nvcc(true);
    assert_eq!(value_of(&uncached(), request), 7);
}
