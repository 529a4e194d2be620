//! Whose each header of a compile is, and which of the user's includes led to it.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use crate::formats::listing::BUILT_IN_HEADER;
use crate::formats::log::{Headers, Provider, SourceFile, UsersLine};
use crate::includes::header_set::{self, HeaderSet};
use crate::includes::host_headers;
use crate::includes::manifest::Manifest;
use crate::includes::roots::RootKind;
use crate::includes::scan::Scan;
use crate::includes::text::names::{folder_of, normalised};
use crate::includes::toolkit_headers::ToolkitHeader;
use crate::includes::unit::Unit;

/// How the names start of the headers that this crate makes up.
const OWN_PREFIX: &str = "__rtc_";

const SUPPLIED: HeaderSet = HeaderSet::Supplied;

pub(super) struct UnitHeaders<'a> {
    unit: &'a Unit,
    manifest: &'a Manifest,
    /// Few reports need it. It is `None` if not every include of the user's can be seen.
    graph: OnceCell<Option<IncludeGraph>>,
}

/// Every include that the compile may have followed, whatever condition it is under. A library's header is
/// known by its path from its include folder.
#[derive(Default)]
struct IncludeGraph {
    includers: HashMap<String, Vec<String>>,
    /// The headers that name another through a macro.
    may_include_any: Vec<String>,
    users_includes: Vec<UsersInclude>,
}

struct UsersInclude {
    header: String,
    line: UsersLine,
}

impl<'a> UnitHeaders<'a> {
    pub(super) fn new(unit: &'a Unit, manifest: &'a Manifest) -> Self {
        Self {
            unit,
            manifest,
            graph: OnceCell::new(),
        }
    }

    /// The paths that `file` has from the toolkit's include folders, of which one may lie in another.
    fn paths_in_toolkit(&self, file: &str) -> Vec<String> {
        let mut paths = Vec::new();
        for root in self.unit.roots.iter() {
            if root.kind == RootKind::Toolkit
                && let Some(path) = file.strip_prefix(&root.prefix)
            {
                paths.push(normalised(path));
            }
        }
        paths
    }

    fn read_graph(&self) -> Option<IncludeGraph> {
        if !self.unit.pre_includes.is_empty() {
            return None;
        }
        let roots = &self.unit.roots;
        let mut graph = IncludeGraph::default();
        let users_files = self.manifest.users_files(roots);
        for file in self.unit.source_files(users_files, |_| true) {
            let scan = Scan::new(&file.text);
            if scan.has_computed_include {
                return None;
            }
            graph.add_users_file(&file, &scan);
        }
        for location in self.manifest.files() {
            if roots[location.root].kind == RootKind::Toolkit {
                let header = ToolkitHeader::at(&roots.path(location))?;
                graph.add_header(&normalised(&location.path), &header.scan);
            }
        }
        for name in header_set::all().into_keys() {
            graph.add_header(name, SUPPLIED.scan(name)?.as_ref());
        }
        graph.add_header(OWN_PREFIX, &Scan::new(host_headers::PRELUDE));
        Some(graph)
    }
}

impl Headers for UnitHeaders<'_> {
    fn provider_of(&self, file: &str) -> Option<Provider> {
        if file == BUILT_IN_HEADER || !self.paths_in_toolkit(file).is_empty() {
            Some(Provider::Toolkit)
        } else if file.starts_with(OWN_PREFIX) || SUPPLIED.text(file).is_some() {
            Some(Provider::ThisCrate)
        } else {
            None
        }
    }

    fn has_read(&self, name: &str) -> bool {
        self.manifest.files().any(|file| file.path == name)
    }

    fn is_macro_of_request(&self, name: &str) -> bool {
        self.unit.macros.iter().any(|each| each.name() == name)
    }

    fn as_host_header(&self, file: &str) -> Option<String> {
        let roots = &self.unit.roots;
        let location = self.manifest.users_files(roots).find(|location| {
            roots[location.root].kind == RootKind::IncludeDir
                && roots.shown_path(location).as_os_str() == file
        })?;
        let sources = self.unit.source_files([location], |_| true);
        let text = &sources.first()?.text;
        if text.contains("__device__") || text.contains("__global__") {
            return None;
        }
        let name = normalised(&location.path);
        Some(name.split_inclusive('/').next()?.to_owned())
    }

    fn include_that_led_to(&self, file: &str) -> Option<UsersLine> {
        let graph = self.graph.get_or_init(|| self.read_graph()).as_ref()?;
        let mut names = self.paths_in_toolkit(file);
        names.push(file.to_owned());
        let leading = graph.headers_that_lead_to(&names);
        if leading.contains(OWN_PREFIX) {
            return None;
        }
        let includes = graph.users_includes.iter();
        let mut candidates = includes.filter(|include| leading.contains(&*include.header));
        match (candidates.next(), candidates.next()) {
            (Some(only), None) => Some(only.line.clone()),
            _ => None,
        }
    }
}

impl IncludeGraph {
    fn add_users_file(&mut self, file: &SourceFile, scan: &Scan) {
        let mut number = 1;
        let mut counted = 0;
        for include in &scan.includes {
            let (before, rest) = file.text.split_at(include.span.start);
            number += before[counted..].matches('\n').count() as u32;
            counted = before.len();
            let line_start = before.rfind('\n').map_or(0, |end| end + 1);
            let line_end = before.len() + rest.find('\n').unwrap_or(rest.len());
            self.users_includes.push(UsersInclude {
                header: normalised(&include.header.name),
                line: UsersLine {
                    file: file.shown.clone(),
                    number,
                    text: Some(file.text[line_start..line_end].to_owned()),
                },
            });
        }
    }

    fn add_header(&mut self, name: &str, scan: &Scan) {
        if scan.has_computed_include {
            self.may_include_any.push(name.to_owned());
        }
        for include in &scan.includes {
            let included = &include.header.name;
            let beside = format!("{}{included}", folder_of(name));
            for path in [included, &beside] {
                let includers = self.includers.entry(normalised(path)).or_default();
                includers.push(name.to_owned());
            }
        }
    }

    /// The `names` themselves are among them.
    fn headers_that_lead_to<'a>(&'a self, names: &'a [String]) -> HashSet<&'a str> {
        let mut found = HashSet::new();
        let mut waiting: Vec<_> = names.iter().chain(&self.may_include_any).collect();
        while let Some(name) = waiting.pop() {
            if found.insert(name.as_str()) {
                waiting.extend(self.includers.get(name).into_iter().flatten());
            }
        }
        found
    }
}
