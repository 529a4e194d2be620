//! What a compile depends on without opening it: the answers of `__has_include`, and the clock.
//! No compiler lists these, so they come from scanning the files that it did open.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::record::{OpenedText, Record};
use super::roots::Location;
use super::scan::{Obstacle, Scan, words};
use super::text::lexer::HeaderName;
use crate::Result;
use crate::model::not_cached::NotCached;

impl Record<'_> {
    /// Notes each place that the opened files may have probed. Gives the name of one of the user's
    /// files whose probes cannot all be known, if there is one.
    pub(crate) fn note_probes(&mut self) -> Result<Option<String>> {
        let texts = with_wrappers_followed(self.texts.clone());
        // A probe in a macro looks beside the file that expands it, which may be any of them.
        let mut folders = BTreeSet::new();
        for opened in &texts {
            folders.extend(opened.location.as_ref().map(|file| file.sibling("")));
        }

        let mut unknown_in = None;
        for opened in &texts {
            for probe in &opened.scan.probes {
                if probe.is_in_macro {
                    self.note_probe(&probe.header, &folders)?;
                } else {
                    self.note_probe(&probe.header, &opened.location)?;
                }
            }
            let mut obstacle = opened.scan.obstacle;
            for name in &opened.scan.probed_macros {
                match headers_named_by(name, opened, &texts) {
                    Some(headers) => {
                        for header in &headers {
                            self.note_probe(header, &folders)?;
                        }
                    }
                    None => obstacle = Some(Obstacle::ComputedProbe),
                }
            }
            let Some(obstacle) = obstacle else {
                continue;
            };
            let file = self.name_of(opened);
            if obstacle == Obstacle::ComputedProbe && opened.text.is_some() {
                unknown_in = Some(file.clone());
            }
            self.refuse(match obstacle {
                Obstacle::Clock => NotCached::UsesClock { file },
                Obstacle::ComputedProbe => NotCached::ComputedProbe { file },
                Obstacle::Embed => NotCached::EmbedsFile { file },
            });
        }
        Ok(unknown_in)
    }

    fn note_probe<'b>(
        &mut self,
        header: &HeaderName,
        includers: impl IntoIterator<Item = &'b Location>,
    ) -> Result<()> {
        let mut places = self.survey.finder.places(&header.name, None);
        if header.is_quoted {
            for includer in includers {
                let beside = self.survey.finder.places(&header.name, Some(includer));
                places.extend(beside.into_iter().next());
            }
        }
        for place in &places {
            self.note_searched(place)?;
        }
        Ok(())
    }

    fn name_of(&self, opened: &OpenedText) -> String {
        match &opened.location {
            Some(location) => self.survey.unit.header_name(location),
            None => "a macro or an expression of the request".to_owned(),
        }
    }
}

/// Scans the user's texts again if one of them wraps `__has_include` in a macro of another name.
fn with_wrappers_followed(mut texts: Vec<OpenedText>) -> Vec<OpenedText> {
    let mut wrappers = BTreeSet::new();
    loop {
        let count = wrappers.len();
        for opened in &texts {
            wrappers.extend(opened.scan.probe_wrappers.iter().cloned());
        }
        if wrappers.len() == count {
            return texts;
        }
        for opened in &mut texts {
            if let Some(text) = &opened.text {
                opened.scan = Arc::new(Scan::with_wrappers(text, &wrappers));
            }
        }
    }
}

/// Every header that the macro `name`, which `prober` asks about, may stand for. `None` if one of
/// its definitions is not a plain name.
fn headers_named_by(
    name: &str,
    prober: &OpenedText,
    texts: &[OpenedText],
) -> Option<Vec<HeaderName>> {
    // The toolkit's own macros are defined in texts that are not kept.
    prober.text.as_ref()?;
    let mut headers = Vec::new();
    for text in texts.iter().filter_map(|opened| opened.text.as_deref()) {
        for definition in words::header_definitions(text, name) {
            headers.push(definition?);
        }
    }
    Some(headers)
}
