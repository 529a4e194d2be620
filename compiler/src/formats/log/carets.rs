//! NVRTC places the caret under a quote by characters on Windows, and by bytes elsewhere. The rest of this
//! module counts bytes, so that a log means the same wherever it is read.

use super::parse::caret_position;

/// One of NVRTC's logs, with its carets placed by bytes.
pub(crate) fn with_carets_by_bytes(log: String) -> String {
    if cfg!(windows) && !log.is_ascii() {
        return from_characters(&log);
    }
    log
}

fn from_characters(log: &str) -> String {
    let mut converted = String::with_capacity(log.len());
    let mut quote = "";
    for line in log.split_inclusive('\n') {
        if let Some(characters) = caret_position(line)
            && let Some((bytes, _)) = quote.char_indices().nth(characters)
        {
            converted += &" ".repeat(bytes - characters);
        }
        converted += line;
        quote = line;
    }
    converted
}

#[cfg(test)]
mod tests {
    use super::from_characters;

    #[test]
    fn only_what_precedes_the_caret_moves_it() {
        let by_characters = "é.cu(1): error\n  é€ x é\n     ^\n";
        let by_bytes = "é.cu(1): error\n  é€ x é\n        ^\n";
        assert_eq!(from_characters(by_characters), by_bytes);
    }
}
