//! What each file is to the command, so that nothing is written over a file that has another role.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::{fmt, fs};

use rtc_compiler::Output;

use crate::args::JobArgs;
use crate::existing::Existing;
use crate::stdio::is_standard_stream;

/// Links may form a loop. Linux gives up after as many.
const MOST_LINKS: u32 = 40;

/// Each text is the name of a job.
#[derive(Clone, PartialEq)]
pub(crate) enum Role {
    Input,
    Header(String),
    Bundle,
    Output(String),
    KeptPtx(String),
    Depfile,
}

/// A file, however its path is spelt.
#[derive(PartialEq, Eq, Hash)]
enum FileId {
    /// The inode, or Windows's file ID. Only a file that is read is known by this, since writing replaces a file.
    Number(file_id::FileId),
    Path(PathBuf),
}

#[derive(Default)]
pub(crate) struct Roles {
    by_file: HashMap<FileId, Role>,
    /// Jobs share most of their headers, and each is looked at once.
    read_paths: HashSet<PathBuf>,
    /// A job that failed may have stopped before some of its headers, so any text may be one.
    failed_job: Option<String>,
}

impl Roles {
    /// The roles of the `inputs` and the bundles that the command line names.
    pub(crate) fn new<'a>(args: &JobArgs, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let mut roles = Self::default();
        for input in inputs {
            if is_standard_stream(input) {
                // The shell may have redirected it from a file.
                roles.add_read(Path::new("/dev/stdin"), Role::Input);
            } else {
                roles.add_read(input, Role::Input);
            }
        }
        for bundle in args.bundles.iter().chain(&args.save_bundle) {
            let id = FileId::Path(resolved(bundle));
            roles.by_file.entry(id).or_insert(Role::Bundle);
        }
        roles
    }

    pub(crate) fn add_headers(&mut self, job: &str, output: &Output) {
        for path in output.dependencies() {
            if !self.read_paths.contains(path) {
                self.add_read(path, Role::Header(job.to_owned()));
            }
        }
    }

    pub(crate) fn add_failure(&mut self, job: &str) {
        self.failed_job.get_or_insert_with(|| job.to_owned());
    }

    /// Gives `path` a role, unless the command has given it another.
    pub(crate) fn assign(&mut self, path: &Path, role: &Role) -> Result<(), String> {
        // Writing to a device or a pipe replaces nothing.
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return Ok(());
        }
        let real = resolved(path);
        let id_if_read = FileId::of_read(&real);
        let id = FileId::Path(real);
        for known in [&id_if_read, &id] {
            if let Some(other) = self.by_file.get(known)
                && other != role
            {
                return Err(refusal(path, &format!("is {other}"), role));
            }
        }
        self.by_file.insert(id, role.clone());
        Ok(())
    }

    /// Fails unless `path` may be written now. It also spares files that the command does not name.
    ///
    /// [`Existing::Text`] must not be claimed until every job has ended, since one may yet include it.
    pub(crate) fn claim(&mut self, path: &Path, role: &Role) -> Result<(), String> {
        self.assign(path, role)?;
        let conflict = match (Existing::at(path), &self.failed_job) {
            (Existing::Source, _) => "is a source".to_owned(),
            // Saving a bundle adds to a bundle or fills an empty file, and refuses all else itself.
            _ if *role == Role::Bundle => return Ok(()),
            (Existing::Bundle, _) => "is a bundle".to_owned(),
            (Existing::Text, Some(job)) => format!("may be a header of {job}, which failed"),
            (Existing::Text, None) | (Existing::Replaceable, _) => return Ok(()),
        };
        Err(refusal(path, &conflict, role))
    }

    fn add_read(&mut self, path: &Path, role: Role) {
        self.read_paths.insert(path.to_owned());
        let known = self.by_file.entry(FileId::of_read(path));
        let known = known.or_insert_with(|| role.clone());
        if *known == Role::Bundle {
            *known = role;
        }
    }
}

impl FileId {
    fn of_read(path: &Path) -> Self {
        match file_id::get_file_id(path) {
            Ok(number) => Self::Number(number),
            Err(_) => Self::Path(resolved(path)),
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input => write!(f, "one of the inputs"),
            Self::Header(job) => write!(f, "a header of {job}"),
            Self::Bundle => write!(f, "a bundle"),
            Self::Output(job) => write!(f, "the output of {job}"),
            Self::KeptPtx(job) => write!(f, "the kept PTX of {job}"),
            Self::Depfile => write!(f, "the depfile"),
        }
    }
}

fn refusal(path: &Path, conflict: &str, role: &Role) -> String {
    format!(
        "{} {conflict}, so {role} cannot be written there. Give each its own file.",
        path.display()
    )
}

/// Where `path` leads, or will lead once it and its folders have been made.
fn resolved(path: &Path) -> PathBuf {
    let mut real = Path::new(".").canonicalize().unwrap_or_default();
    let mut links_left = MOST_LINKS;
    follow(path, &mut real, &mut links_left);
    real
}

/// Moves `real` along `path`. The system alone would not follow a link whose target is yet to be made.
fn follow(path: &Path, real: &mut PathBuf, links_left: &mut u32) {
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if let Ok(existing) = real.canonicalize() {
            *real = existing;
        } else if let Ok(target) = real.read_link()
            && *links_left > 0
        {
            *links_left -= 1;
            real.pop();
            follow(&target, real, links_left);
        }
    }
}
