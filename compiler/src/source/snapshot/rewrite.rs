//! Making each include in the user's files name the copy that was found.

use std::sync::Arc;

use super::{Found, Language, Snapshot};
use crate::Result;
use crate::job::TextFile;
use crate::source::printable;
use crate::source::scan::{Include, scan};

impl Snapshot<'_> {
    pub(super) fn rewrite(&mut self, index: usize) -> Result<TextFile> {
        let (original, place) = (self.files[index].text.clone(), self.places[index].clone());
        let mut scan = scan(&original);
        let includes = std::mem::take(&mut scan.includes);
        self.note(index, scan);
        let mut text = match self.language {
            Language::Cuda(_) if includes.is_empty() => {
                return Ok(TextFile {
                    name: self.spelling(index),
                    text: original,
                });
            }
            Language::Cuda(_) => String::new(),
            // The driver reads the copies from a temporary folder.
            Language::OpenCl => format!("#line 1 \"{}\"\n", self.files[index].name),
        };
        let mut copied = 0;
        for include in includes {
            let found = self.find(&include.name, include.quoted, include.next, &place)?;
            text += &original[copied..include.span.start];
            text += &self.replacement(&include, found)?;
            // Lines keep their numbers.
            text += &"\\\n".repeat(original[include.span.clone()].matches('\n').count());
            copied = include.span.end;
        }
        text += &original[copied..];
        Ok(TextFile {
            name: self.spelling(index),
            text: text.into(),
        })
    }

    fn replacement(&mut self, include: &Include, found: Found) -> Result<String> {
        let name = &include.name;
        Ok(match found {
            Found::Nothing if include.probe => "(0)".to_owned(),
            _ if include.probe => "(1)".to_owned(),
            Found::Own(index) => {
                self.spellings.push((name.clone(), index));
                format!("include \"{}\"", self.spelling(index))
            }
            Found::Standard(header) => {
                // After `#include_next`, the plain name belongs to the user's header.
                let name = if include.next {
                    format!("rtc/{name}")
                } else {
                    name.clone()
                };
                self.supply(header, &name)?;
                format!("include <{name}>")
            }
            Found::Toolkit(path) if include.next => format!("include \"{path}\""),
            // With angle brackets the compiler looks in none of the user's folders.
            _ if self.toolkit().is_some() && !include.next && !name.contains('>') => {
                format!("include <{name}>")
            }
            _ => format!("error cannot open source file \"{}\"", printable(name)),
        })
    }

    /// What an `#include` has to say to reach a file's copy.
    pub(super) fn spelling(&self, index: usize) -> Arc<str> {
        match self.language {
            Language::Cuda(_) => self.files[index].name.clone(),
            Language::OpenCl => format!("rtc-{index}.h").into(),
        }
    }
}
