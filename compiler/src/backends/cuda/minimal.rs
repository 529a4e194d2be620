//! NVRTC's `--minimal`, which spares a small kernel a sixth of its time.
//!
//! The option drops textures, surfaces and the runtime's types from the built-in header. Code that
//! needs one of them fails, and is compiled again. But code could also test for one and take another
//! branch, so the option is used only where no word could be one of their names.

use rtc::Version;

use super::runner::Runner;
use crate::backends::options::has_named;
use crate::formats::listing::BUILT_IN_HEADER;
use rtc_slicer::lexer::{Lexer, Token};
use rtc_slicer::splices::Joined;

pub(super) const OPTION: &str = "--minimal";
const FIRST_RELEASE: Version = Version::new(12, 4);
/// The gain is a few milliseconds, and a larger source with an error would lose more by a second call.
const LARGEST_SOURCE_BYTES: usize = 32 << 10;

/// The words through which other text gets into a program. Digraphs and trigraphs can spell `##`.
const INCLUDING_WORDS: [&str; 4] = ["include", "include_next", "import", "embed"];
const PASTING_MARKS: [&str; 3] = ["##", "%:", "??"];

/// Whether a program that is made of `texts` is the same with the option, if it then compiles.
pub(super) fn suits(runner: &Runner<'_>, texts: &[&str]) -> bool {
    let task = runner.task;
    let is_plain_image = !task.has_line_info && !task.target.relocatable && !task.target.lto;
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    runner.release >= FIRST_RELEASE
        && is_plain_image
        && task.unit.pre_includes.is_empty()
        && bytes <= LARGEST_SOURCE_BYTES
        && !has_named(&task.options, "minimal")
        && !texts.iter().any(|text| may_see_the_difference(text))
        && !may_see_the_difference(&task.unit.macro_directives())
        && !may_see_the_difference(&task.expressions.join("\n"))
}

/// Whether a compile with the option, which succeeded, has the `log` that it would have without. The
/// built-in header's lines have other numbers under it.
pub(super) fn is_exact(log: &str) -> bool {
    !log.contains(BUILT_IN_HEADER)
}

fn may_see_the_difference(text: &str) -> bool {
    let joined = Joined::new(text);
    let text = joined.text();
    if PASTING_MARKS.iter().any(|mark| text.contains(mark)) {
        return true;
    }
    let mut lexer = Lexer::new(text);
    for token in lexer.by_ref() {
        if let Token::Word(word) = token
            && (INCLUDING_WORDS.contains(&word) || may_be_dropped(word))
        {
            return true;
        }
    }
    lexer.is_unsure()
}

pub(super) fn may_be_dropped(word: &str) -> bool {
    const PARTS: [&str; 4] = ["cuda", "tex", "surf", "libraryproperty"];
    const WHOLE_NAMES: [&str; 3] = ["MAJOR_VERSION", "MINOR_VERSION", "PATCH_LEVEL"];

    if word == "__CUDA_ARCH__" {
        return false;
    }
    let lower_case = word.to_ascii_lowercase();
    word.starts_with("CU")
        || WHOLE_NAMES.contains(&word)
        || PARTS.iter().any(|part| lower_case.contains(part))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rtc::nvrtc::{Nvrtc, Program};

    use super::*;

    fn compile(nvrtc: &Nvrtc, source: &str, options: &[&str]) -> rtc::Result<()> {
        let program = Program::new(nvrtc, source, Some("k.cu"), &[]).unwrap();
        program.compile(options).map(drop)
    }

    /// The words of the built-in header and of its macros.
    fn built_in_words(nvrtc: &Nvrtc, options: &[&str]) -> BTreeSet<String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("preprocessed");
        let output = format!("-Xcudafe=--output={}", path.display());
        let mut words = BTreeSet::new();
        for listing in [&[][..], &["-Xcudafe=--list_macros"]] {
            let options = [options, listing, &["-Xcudafe=-E", &output]].concat();
            // The status of a run of the preprocessor is always a failure.
            let _ = compile(nvrtc, "\n", &options);
            for token in Lexer::new(&std::fs::read_to_string(&path).unwrap()) {
                if let Token::Word(word) = token {
                    words.insert(word.to_owned());
                }
            }
        }
        words
    }

    #[test]
    fn every_global_name_that_the_option_drops_is_known() {
        let nvrtc = Nvrtc::new().unwrap();
        if nvrtc.version().unwrap() < FIRST_RELEASE {
            assert!(compile(&nvrtc, "\n", &[OPTION]).is_err());
            return;
        }
        let whole = built_in_words(&nvrtc, &[]);
        let minimal = built_in_words(&nvrtc, &[OPTION]);
        assert!(whole.len() > minimal.len() + 1000);
        let mut suspects = Vec::new();
        for word in whole.symmetric_difference(&minimal) {
            if !may_be_dropped(word) {
                suspects.push(word);
            }
        }
        // A word that only a member or a parameter has is free for a namespace, with and without the option.
        let claim = |word: &str| format!("#ifdef {word}\n#error\n#endif\nnamespace {word} {{}}\n");
        let claims: String = suspects.iter().map(|word| claim(word)).collect();
        let taken = |options: &[&str]| -> BTreeSet<_> {
            let options = [options, &["-Xcudafe=--error_limit=1000"]].concat();
            let error = compile(&nvrtc, &claims, &options).unwrap_err();
            let diagnostics = crate::formats::log::diagnostics(error.log(), &[]);
            let lines = diagnostics.iter().filter_map(|each| each.line);
            lines
                .map(|line| suspects[(line as usize - 1) / 4])
                .collect()
        };
        assert_eq!(taken(&[]), taken(&[OPTION]));
    }

    #[test]
    fn only_text_that_could_name_a_dropped_thing_is_refused() {
        assert!(!may_see_the_difference(
            "// CUDA\n#if __CUDA_ARCH__\n__global__ void k(float4* v) {}\n#endif"
        ));
        for text in [
            "#ifdef cudaStreamDefault",
            "#ifdef __CUDACC_RTC_MINIMAL__",
            "te\\\nx2D<float>(t, x, y)",
            "#define JOIN(a, b) a##b",
            "#include NAME",
        ] {
            assert!(may_see_the_difference(text), "{text}");
        }
    }
}
