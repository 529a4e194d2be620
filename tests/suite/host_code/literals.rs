//! In nvcc's mode, a literal with characters outside ASCII, or in GCC's dialect, has nvcc's value.

#![cfg(target_os = "linux")]

use crate::support::*;

/// Each expression, and its value under nvcc 13.5.
const VALUES: [(&str, i64); 36] = [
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
    (r"'\e'", 27),
    (r"L'\E'", 27),
    (r#""\e1"[0] + "\e1"[1]"#, 76),
    (r#"sizeof("\\e")"#, 3),
    (r#"sizeof(R"(\e)")"#, 3),
    ("'ab'", 0x6162),
    ("'abcde'", 0x62636465),
    (r"'a\x62\143\nd'", 0x62630a64),
    ("L'ab'", 98),
    (r"L'a\x20ac'", 0x20ac),
    ("0b101", 5),
    ("0x1.8p3", 12),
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

#[test]
fn a_condition_knows_the_escape_character() {
    let before = "#if '\\e' == 27\n#define N 1\n#else\n#define N 2\n#endif";
    let request = storing(before, "N").like_nvcc(true);
    assert_eq!(value_of(&uncached(), request), 1);
}

#[test]
fn a_name_may_have_a_dollar_sign() {
    let request = storing("constexpr int a$b = 3;", "a$b").like_nvcc(true);
    assert_eq!(value_of(&uncached(), request), 3);
}
