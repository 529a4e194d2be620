//! Preprocessing a file with NVRTC, behind what nvcc would put before it.

use super::{failure, repair};
use crate::backends::cuda::output_file::Written;
use crate::backends::cuda::tries::Tries;
use crate::formats::log::error_messages;
use crate::includes::dependency_scan::DependencyScan;
use crate::includes::host_headers;
use crate::includes::scan::host_macros::NVRTC;
use crate::includes::scan::words::mentions;
use crate::util::scratch::TEMP_DIR_VARIABLE;
use crate::{Error, ErrorKind, Result};

/// The output also has NVRTC's built-in header. These words show where each part of the rest begins.
const START: &str = "__rtc_start_of_program";
const EXPRESSION: &str = "__rtc_start_of_expression";
const END: &str = "__rtc_end_of_program";

pub(super) struct Preprocessed {
    pub(super) program_name: String,
    pub(super) text: String,
    /// The request's, with the program's macros expanded.
    pub(super) expressions: Vec<String>,
}

pub(super) fn run(tries: &mut Tries<'_>, options: &[String]) -> Result<Preprocessed> {
    let task = tries.task;
    // The empty line ends a last line that has a backslash at its end.
    let mut ending = "\n\n".to_owned();
    for expression in &task.expressions {
        ending += &format!("{EXPRESSION} {expression}\n");
    }
    ending += END;

    let prelude = prelude(&tries.tracker.dependencies);
    let (response, (program_name, output)) =
        tries.with_right_layout(options, &prelude, |_, call| {
            let (mut response, output) = call.preprocess(&ending).map_err(cannot_capture)?;
            // NVRTC reports a failure even when all went well, and its log is then empty.
            response.is_success = error_messages(&response.log).is_empty()
                && matches!(&output, Written::Text(text) if text.contains(END));
            Ok((response, (call.layout.program_name.clone(), output)))
        })?;
    let Written::Text(output) = output else {
        return Err(failure::too_large());
    };
    let (true, Some((text, expressions))) = (response.is_success, split(&output)) else {
        let error = Error::new(ErrorKind::Compile, "NVRTC could not preprocess it");
        return Err(error.with_log(response.log));
    };
    if expressions.len() != tries.task.expressions.len() {
        return Err(Error::input(format!(
            "names that start with `__rtc_`, such as {EXPRESSION}, are reserved"
        )));
    }
    Ok(Preprocessed {
        program_name,
        text: repair::repaired(text, &tries.tracker),
        expressions,
    })
}

fn prelude(dependencies: &DependencyScan<'_>) -> String {
    let unit = dependencies.unit;
    let mut prelude = String::new();
    // Code for NVRTC, such as CUTLASS, may declare `FP_NAN` and its kin, which must then not be macros.
    let mut files = dependencies.files();
    if files.any(|file| mentions(&file.text, "FP_NAN") && mentions(&file.text, NVRTC)) {
        prelude += "#define _RTC_WITHHOLD_FP_MACROS\n";
    }
    prelude += &format!("{START}\n#line 1\n{}", host_headers::PRELUDE);
    // The request's own word on a macro wins over the prelude's.
    for each in &unit.macros {
        if host_headers::is_predefined(each.name()) {
            prelude += &format!("#undef {}\n{}", each.name(), each.as_directive());
        }
    }
    prelude
}

/// The program's text, and the expressions.
fn split(output: &str) -> Option<(&str, Vec<String>)> {
    let (_, rest) = output.split_once(START)?;
    let (rest, _) = rest.rsplit_once(END)?;
    let mut parts = rest.split(EXPRESSION);
    let text = parts.next()?;
    let first_line = |part: &str| part.trim().lines().next().unwrap_or_default().to_owned();
    Some((text, parts.map(first_line).collect()))
}

fn cannot_capture(cause: std::io::Error) -> Error {
    let message = format!(
        "setting host code aside takes a temporary file: {cause}. Set {TEMP_DIR_VARIABLE} to a \
         folder that can be written."
    );
    Error::new(ErrorKind::Io, message)
}
