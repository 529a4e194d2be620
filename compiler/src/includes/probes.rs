//! What a compile depends on without opening it: the answers of `__has_include`, and the clock.
//! No compiler lists these, so they come from scanning the files that it did open.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::roots::Location;
use super::scan::pasting::PROBE_WORDS;
use super::scan::{CLOCK_MACROS, Scan, UncacheableUse, words};
use super::tracker::{OpenedText, Tracker};
use crate::Result;
use crate::model::not_cached::NotCached;
use rtc_slicer::lexer::{HeaderName, Lexer, Token};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Probes {
    AllKnown,
    /// Macros put together a name that one of the user's files asks about.
    SomeUnknown,
}

/// Adds to `tracker` each place that the opened files may have probed.
pub(crate) fn note_probes(tracker: &mut Tracker<'_>) -> Result<Probes> {
    let texts = with_wrappers_followed(tracker.texts().cloned().collect());
    // A probe in a macro looks beside the file that expands it, which may be any of them.
    let folders = tracker.opened_folders();
    let mut probes = Probes::AllKnown;
    for opened in &texts {
        let mut uncacheable = opened.scan.uncacheable;
        let mut is_computed = uncacheable == Some(UncacheableUse::ComputedProbe);
        for probe in &opened.scan.probes {
            if probe.is_in_macro {
                note_probe(tracker, &probe.header, &folders)?;
            } else {
                note_probe(tracker, &probe.header, &opened.location)?;
            }
            is_computed |=
                (probe.is_in_macro || probe.is_wrapped) && may_expand(&probe.header, &texts);
        }
        for name in &opened.scan.probed_macros {
            let Some(headers) = headers_named_by(name, opened, &texts) else {
                is_computed = true;
                continue;
            };
            for header in &headers {
                note_probe(tracker, header, &folders)?;
                is_computed |= may_expand(header, &texts);
            }
        }
        if is_computed {
            uncacheable = Some(UncacheableUse::ComputedProbe);
            if opened.users_text.is_some() {
                probes = Probes::SomeUnknown;
            }
        }
        if let Some(uncacheable) = uncacheable {
            tracker.mark_not_cached(reason(uncacheable, opened, tracker));
        }
    }
    let file = tracker.dependencies.unit.shown_name.clone();
    if tracker.may_paste(&PROBE_WORDS) {
        tracker.mark_not_cached(NotCached::ComputedProbe { file });
        probes = Probes::SomeUnknown;
    } else if tracker.may_paste(&CLOCK_MACROS) {
        tracker.mark_not_cached(NotCached::UsesClock { file });
    }
    Ok(probes)
}

fn note_probe<'a>(
    tracker: &mut Tracker<'_>,
    header: &HeaderName,
    includers: impl IntoIterator<Item = &'a Location>,
) -> Result<()> {
    let finder = &tracker.dependencies.finder;
    let mut places = finder.places(&header.name, None);
    if header.is_quoted {
        for includer in includers {
            let beside = finder.places(&header.name, Some(includer));
            places.extend(beside.into_iter().next());
        }
    }
    for place in &places {
        tracker.note_searched(place)?;
    }
    Ok(())
}

fn reason(uncacheable: UncacheableUse, opened: &OpenedText, tracker: &Tracker<'_>) -> NotCached {
    let file = match &opened.location {
        Some(location) => tracker.dependencies.unit.header_name(location),
        None => "a macro or an expression of the request".to_owned(),
    };
    match uncacheable {
        UncacheableUse::Clock => NotCached::UsesClock { file },
        UncacheableUse::ComputedProbe => NotCached::ComputedProbe { file },
        UncacheableUse::Embed => NotCached::EmbedsFile { file },
    }
}

/// A name in angle brackets that passes through a macro is tokens, so `<ARCH/a.h>` changes if the user
/// has defined `ARCH`.
fn may_expand(header: &HeaderName, texts: &[OpenedText]) -> bool {
    if header.is_quoted {
        return false;
    }
    for token in Lexer::new(&header.name) {
        for opened in texts {
            if let Token::Word(word) = token
                && opened.users_text.is_some()
                && opened.scan.defined_macros.contains(word)
            {
                return true;
            }
        }
    }
    false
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
            if let Some(text) = &opened.users_text {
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
    prober.users_text.as_ref()?;
    let mut headers = Vec::new();
    for text in texts
        .iter()
        .filter_map(|opened| opened.users_text.as_deref())
    {
        for definition in words::header_definitions(text, name) {
            headers.push(definition?);
        }
    }
    Some(headers)
}
