//! Changing the names of files in NVRTC's log.

use std::collections::HashMap;

/// What comes before a file's name in the middle of a line, as in `declared at line 3 of a.h` and
/// `in the compilation of "k.cu"`.
const LEADS: [&str; 2] = [" of ", " of \""];

/// `log` with each file that is a key of `names` under its new name. Source lines that the log
/// quotes stay as they are.
pub(crate) fn rename_files(log: &str, names: &HashMap<String, String>) -> String {
    let mut renamed = String::with_capacity(log.len());
    let mut lines = log.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let is_quoted_source = lines.peek().is_some_and(|next| next.trim() == "^");
        if is_quoted_source {
            renamed += line;
            continue;
        }
        let mut copied = 0;
        for start in possible_starts(line) {
            if start >= copied
                && let Some((old, new)) = longest_name_at(&line[start..], names)
            {
                renamed += &line[copied..start];
                renamed += new;
                copied = start + old.len();
            }
        }
        renamed += &line[copied..];
    }
    renamed
}

fn possible_starts(line: &str) -> Vec<usize> {
    let mut starts = vec![0];
    for lead in LEADS {
        for (at, _) in line.match_indices(lead) {
            starts.push(at + lead.len());
        }
    }
    // PoCL puts the severity before the name.
    if let Some((severity, _)) = line.split_once(": ")
        && matches!(severity, "warning" | "error")
    {
        starts.push(severity.len() + 2);
    }
    starts.sort_unstable();
    starts
}

fn longest_name_at<'a>(
    text: &str,
    names: &'a HashMap<String, String>,
) -> Option<(&'a String, &'a String)> {
    let matches = names.iter().filter(|(old, _)| {
        let rest = text.strip_prefix(old.as_str());
        rest.is_some_and(|rest| {
            rest.is_empty() || rest.starts_with(['(', ')', '"', ':', ' ', '\n'])
        })
    });
    matches.max_by_key(|(old, _)| old.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_of_files_change() {
        let names = HashMap::from([("h.h".to_owned(), "/new/h.h".to_owned())]);
        let log = "h.h(1): warning #47-D: macro (declared at line 2 of h.h)\n  \
                   // size of h.h\n  ^\nh.hpp(1): warning: in the compilation of \"h.h\".\n";
        let expected = "/new/h.h(1): warning #47-D: macro (declared at line 2 of /new/h.h)\n  \
                        // size of h.h\n  ^\nh.hpp(1): warning: in the compilation of \"/new/h.h\".\n";
        assert_eq!(rename_files(log, &names), expected);
    }
}
