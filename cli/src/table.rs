//! Text in columns.

/// The rows, with each column but the last padded to its widest cell.
pub(crate) fn render<Row: AsRef<[String]>>(rows: &[Row]) -> String {
    let mut widths = Vec::new();
    for row in rows {
        let cells = row.as_ref();
        widths.resize(widths.len().max(cells.len()), 0);
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.chars().count().max(*width);
        }
    }
    let mut text = String::new();
    for row in rows {
        let mut line = String::new();
        for (cell, width) in row.as_ref().iter().zip(&widths) {
            line += cell;
            line += &" ".repeat(width - cell.chars().count() + 2);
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
