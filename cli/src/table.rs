//! Text in columns.

/// A wider cell only pushes the rest of its own row to the right. Otherwise it would lengthen every row.
const WIDEST_COLUMN: usize = 120;

/// The rows, with each column but the last padded to its widest cell.
pub(crate) fn render<Row: AsRef<[String]>>(rows: &[Row]) -> String {
    let mut widths = Vec::new();
    for row in rows {
        let cells = row.as_ref();
        widths.resize(widths.len().max(cells.len()), 0);
        for (width, cell) in widths.iter_mut().zip(cells) {
            let length = cell.chars().count();
            if length <= WIDEST_COLUMN {
                *width = length.max(*width);
            }
        }
    }
    let mut text = String::new();
    for row in rows {
        let mut line = String::new();
        for (cell, &width) in row.as_ref().iter().zip(&widths) {
            line += &format!("{cell:width$}  ");
        }
        text += line.trim_end();
        text.push('\n');
    }
    text
}

/// The cell for a fact that may be unknown.
pub(crate) fn or_unknown(fact: Option<impl ToString>) -> String {
    match fact {
        Some(value) => value.to_string(),
        None => "?".to_owned(),
    }
}
