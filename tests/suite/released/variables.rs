//! The variables that the released manual has the command read. `tests/released-programs` has those
//! that builds read.

use super::released_manual;
use crate::support::*;

/// The variables that only builds read.
const FOR_BUILDS: [&str; 2] = ["RTC_LINK", "RTC_ARCH"];

struct Case {
    /// `$FOLDER` stands for a temporary folder, and `$TOOLKIT` for the toolkit.
    settings: &'static [(&'static str, &'static str)],
    arguments: &'static str,
    /// What the output holds because of the last of the settings.
    effect: &'static str,
}

const fn info(settings: &'static [(&'static str, &'static str)], effect: &'static str) -> Case {
    Case {
        settings,
        arguments: "info --json",
        effect,
    }
}

const TOOLKIT: (&str, &str) = ("CUDA_HOME", "$TOOLKIT");
const STORE: (&str, &str) = ("RTC_REMOTE_CACHE", "file://$FOLDER/store");
const CASES: &[Case] = &[
    info(&[TOOLKIT], "\"CUDA_HOME\""),
    info(&[("CUDA_PATH", "$TOOLKIT")], "\"CUDA_PATH\""),
    info(&[("CUDA_ROOT", "$TOOLKIT")], "\"CUDA_ROOT\""),
    info(
        &[("XDG_DATA_HOME", "$FOLDER/data")],
        "$FOLDER/data/gpu-rtc/cuda",
    ),
    info(
        &[TOOLKIT, ("RTC_CACHE_DIR", "$FOLDER/elsewhere")],
        "$FOLDER/elsewhere",
    ),
    info(
        &[TOOLKIT, ("RTC_CACHE_SIZE", "500M")],
        "\"limit\": 524288000",
    ),
    info(&[TOOLKIT, STORE], "\"url\": \"file://$FOLDER/store"),
    info(
        &[TOOLKIT, STORE, ("RTC_REMOTE_CACHE_READ_ONLY", "1")],
        "\"read_only\": true",
    ),
    info(
        &[TOOLKIT, STORE, ("RTC_REMOTE_CACHE_SECRET", "word")],
        "\"authenticated\": true",
    ),
    info(
        &[
            TOOLKIT,
            STORE,
            ("RTC_REMOTE_CACHE_METADATA_SERVICE", "perhaps"),
        ],
        "RTC_REMOTE_CACHE_METADATA_SERVICE",
    ),
    Case {
        settings: &[TOOLKIT, ("RTC_WORKER", "off")],
        arguments: "compile saxpy.cu --arch 80 --timeout 60",
        effect: "needs worker processes",
    },
    Case {
        settings: &[TOOLKIT, ("RTC_WORKER", "$FOLDER/absent")],
        arguments: "compile saxpy.cu --arch 80",
        effect: "$FOLDER/absent",
    },
];

#[test]
#[ignore = "needs the last release, and the feature `remote`"]
fn each_variable_has_its_effect() {
    for case in CASES {
        let folder = Folder::with_samples(&["saxpy.cu"]);
        let expand = |text: &str| {
            text.replace("$FOLDER", folder.root().to_str().unwrap())
                .replace("$TOOLKIT", toolkit().root().to_str().unwrap())
        };
        let output_with = |settings: &[(&str, &str)]| {
            let mut command = folder.command(case.arguments);
            command.env_remove("CUDA_HOME");
            for (name, value) in settings {
                command.env(name, expand(value));
            }
            let output = command.output().unwrap();
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
        };
        let effect = expand(case.effect);
        assert_has(output_with(case.settings), &[&effect]);
        let (_, others) = case.settings.split_last().unwrap();
        assert_lacks(output_with(others), &effect);
    }
}

#[test]
#[ignore = "needs the last release"]
fn each_of_our_variables_in_the_manual_has_a_case() {
    let manual = released_manual();
    let words = manual.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut checked = 0;
    for word in words.filter(|word| word.starts_with("RTC_") && !word.starts_with("RTC_TEST_")) {
        let mut settings = CASES.iter().flat_map(|case| case.settings);
        assert!(
            FOR_BUILDS.contains(&word) || settings.any(|(name, _)| *name == word),
            "no case has {word}"
        );
        checked += 1;
    }
    assert!(checked > 0);
}
