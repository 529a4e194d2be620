//! Keeping a log within its limit.

use crate::limits::LOG_BYTES;

/// `log` with only as many of its messages as fit, in their order. Errors are kept before others.
pub(crate) fn cut(log: &str) -> String {
    let messages = messages(log);
    let mut kept = vec![""; messages.len()];
    let mut room = LOG_BYTES;
    for wants_errors in [true, false] {
        for (position, &message) in messages.iter().enumerate() {
            if is_error(message) == wants_errors && message.len() <= room {
                kept[position] = message;
                room -= message.len();
            }
        }
    }
    if room < LOG_BYTES {
        return kept.concat();
    }
    // No message fits whole, so the start of the log is kept.
    let mut end = LOG_BYTES.min(log.len());
    while !log.is_char_boundary(end) {
        end -= 1;
    }
    log[..end].to_owned()
}

/// Each line that is not indented, with the indented and empty ones that follow it.
fn messages(log: &str) -> Vec<&str> {
    let mut messages = Vec::new();
    let mut start = 0;
    for (line_end, _) in log.match_indices('\n') {
        let next = line_end + 1;
        if !log[next..].starts_with(char::is_whitespace) {
            messages.push(&log[start..next]);
            start = next;
        }
    }
    messages.push(&log[start..]);
    messages
}

fn is_error(message: &str) -> bool {
    let first_line = message.lines().next().unwrap_or_default();
    !super::error_messages(first_line).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_kept_wherever_it_is() {
        let warning = "k.cu(1): warning #1-D: careful\n  quoted\n  ^\n\n";
        let error = "k.cu(2): error: wrong\n";
        let short = cut(&format!("{}{error}", warning.repeat(LOG_BYTES / 10)));
        assert!(short.len() <= LOG_BYTES);
        assert!(short.starts_with(warning));
        assert!(short.ends_with(&format!("{warning}{error}")));
    }

    #[test]
    fn one_endless_line_is_cut_short() {
        assert_eq!(cut(&"€".repeat(LOG_BYTES)), "€".repeat(LOG_BYTES / 3));
    }
}
