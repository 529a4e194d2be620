//! The words in a text's conditions and in its macros' definitions.

use std::collections::HashSet;

use rtc_slicer::lexer::{Lexer, Token};
use rtc_slicer::splices::Joined;

#[derive(Debug, Default)]
pub(crate) struct Directives {
    /// Each word of each condition, and its offset.
    pub(crate) tested: Vec<(String, usize)>,
    pub(crate) definitions: Vec<Definition>,
    /// Each word between the parentheses of a `#pragma pack`, and its offset.
    pub(crate) packings: Vec<(String, usize)>,
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) name: String,
    /// Those of its value, but for its parameters.
    pub(crate) words: Vec<String>,
}

impl Directives {
    pub(crate) fn of(text: &str) -> Self {
        let joined = Joined::new(text);
        let mut lexer = Lexer::new(joined.text());
        let mut directives = Self::default();
        while let Some(token) = lexer.next() {
            if token != Token::Mark(b'#') {
                continue;
            }
            let Some(Token::Word(keyword)) = lexer.next_on_line() else {
                continue;
            };
            let offset = joined.original_offset(lexer.start());
            if keyword == "define" {
                directives.definitions.extend(definition(&mut lexer));
                continue;
            }
            let mut words = rest_of_line(&mut lexer).into_iter();
            match keyword {
                "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" => {
                    directives.tested.extend(words.map(|word| (word, offset)));
                }
                "pragma" if words.next().as_deref() == Some("pack") => {
                    directives.packings.extend(words.map(|word| (word, offset)));
                }
                _ => {}
            }
        }
        directives
    }

    pub(crate) fn defines(&self, name: &str) -> bool {
        self.definitions.iter().any(|each| each.name == name)
    }

    /// The words of the conditions and the definitions.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        let mut words = Vec::new();
        for (word, _) in &self.tested {
            words.push(word.as_str());
        }
        for definition in &self.definitions {
            words.push(&definition.name);
            words.extend(definition.words.iter().map(String::as_str));
        }
        words.into_iter()
    }
}

fn definition(lexer: &mut Lexer<'_>) -> Option<Definition> {
    let Token::Word(name) = lexer.next_on_line()? else {
        return None;
    };
    let mut parameters = HashSet::new();
    if lexer.touches(b'(') {
        loop {
            match lexer.next_on_line()? {
                Token::Mark(b')') => break,
                Token::Word(parameter) => _ = parameters.insert(parameter),
                _ => {}
            }
        }
    }
    let mut words = rest_of_line(lexer);
    words.retain(|word| !parameters.contains(word.as_str()));
    let name = name.to_owned();
    Some(Definition { name, words })
}

fn rest_of_line(lexer: &mut Lexer<'_>) -> Vec<String> {
    let mut words = Vec::new();
    while let Some(token) = lexer.next_on_line() {
        if let Token::Word(word) = token {
            words.push(word.to_owned());
        }
    }
    words
}
