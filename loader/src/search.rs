//! The search for a toolkit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::host::{Host, Os};
use crate::ranking::{Purpose, Ranking};
use crate::{Attempt, BuildInfo, Error, Linkage, Toolkit, Version, install, layout, places};

/// The variables that name a toolkit. The first one that is set decides.
const SETTINGS: [&str; 3] = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"];

/// A search for a [`Toolkit`], in the [usual order](crate).
#[derive(Clone, Debug)]
#[must_use]
pub struct Search {
    pub(crate) host: Host,
    built_with: Option<PathBuf>,
    /// The release that is linked into the program, which no other can be mixed with.
    linked_release: Option<Version>,
    /// `None` in a running program.
    build: Option<BuildSearch>,
}

/// What a build script adds to its search.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct BuildSearch {
    /// Asks pkg-config for the folders that hold NVRTC.
    pub pkg_config: fn() -> Vec<PathBuf>,
    /// Whether the build fails without NVRTC's static archive.
    pub needs_archive: bool,
}

/// What a search found in one place.
enum Finding {
    Toolkit(Box<Toolkit>),
    Nothing(Attempt),
}

impl Default for Search {
    fn default() -> Self {
        Self::new()
    }
}

impl Search {
    /// The variables whose change should rerun a build script that searches.
    #[doc(hidden)]
    pub const VARIABLES: [&str; 5] = [
        SETTINGS[0],
        SETTINGS[1],
        SETTINGS[2],
        "CONDA_PREFIX",
        "VIRTUAL_ENV",
    ];

    /// A search of this machine.
    pub fn new() -> Self {
        Self {
            host: Host::current(),
            built_with: None,
            linked_release: None,
            build: None,
        }
    }

    /// Also tries the toolkit that a `-sys` crate saw when it was built. If that crate is linked
    /// statically, only its release will do, unless a variable names another.
    pub fn built_with(mut self, build: &BuildInfo) -> Self {
        self.built_with = build.toolkit_root.map(PathBuf::from);
        self.linked_release = match build.linkage {
            Linkage::Static => build.version,
            _ => None,
        };
        self
    }

    /// Searches for a build's target.
    #[doc(hidden)]
    pub fn for_build(mut self, os: &str, arch: &str, build: BuildSearch) -> Self {
        self.host.os = Os::named(os);
        self.host.arch = arch.to_owned();
        self.build = Some(build);
        self
    }

    /// The toolkit that a variable names or, if none is set, the best that is found.
    ///
    /// A toolkit with NVRTC beats one without, and CUDA 11.8 or later beats an older one. Then one
    /// whose code the driver can load wins, then the one that lacks the fewest parts, and then the
    /// first. The driver is not initialised.
    ///
    /// # Errors
    ///
    /// [`Error::WrongSetting`] if a variable names a folder with no toolkit, [`Error::NotFound`] if
    /// no place has one, and [`Error::NoCudaOnPlatform`] on macOS.
    pub fn find(&self) -> Result<Toolkit, Error> {
        if self.host.os == Os::Mac {
            return Err(Error::NoCudaOnPlatform);
        }
        for setting in SETTINGS {
            if let Some(root) = self.host.path(setting) {
                return self.only(&root, setting);
            }
        }

        let mut findings = vec![nothing(&SETTINGS.join(", "), None, "not set")];
        let mut seen = HashSet::new();
        for (source, roots) in self.places() {
            if roots.is_empty() {
                findings.push(nothing(source, None, "none"));
            }
            for root in roots {
                if seen.insert(root.clone()) {
                    findings.extend(self.look_in(&root, source));
                }
            }
        }
        self.choose(findings)
    }

    /// The toolkit that `setting` names. There is no falling through to another place.
    #[doc(hidden)]
    pub fn only(&self, root: &Path, setting: &str) -> Result<Toolkit, Error> {
        let toolkits = match self.toolkits_under(root, setting) {
            Ok(toolkits) => toolkits,
            Err(rejection) => {
                return Err(Error::WrongSetting {
                    setting: setting.to_owned(),
                    path: root.to_owned(),
                    rejection,
                    remedy: install::for_no_toolkit(&self.host, self.linked_release),
                });
            }
        };
        let toolkits: Vec<_> = toolkits.iter().collect();
        let best = self.ranking(&toolkits).best(&toolkits).unwrap_or(0);
        Ok(toolkits[best].clone())
    }

    /// Each place's name and folders, in the search order.
    fn places(&self) -> [(&'static str, Vec<PathBuf>); 9] {
        let host = &self.host;
        let conda = Vec::from_iter(host.path("CONDA_PREFIX"));
        let virtualenv = Vec::from_iter(host.path("VIRTUAL_ENV"));
        let built_with = Vec::from_iter(self.built_with.clone());
        let pkg_config = match &self.build {
            Some(build) => (build.pkg_config)(),
            None => Vec::new(),
        };
        [
            ("the active conda environment", conda),
            ("the active virtualenv", virtualenv),
            ("the toolkit seen at build time", built_with),
            ("nvcc on PATH", places::prefixes_of("nvcc", host)),
            ("pkg-config at build time", pkg_config),
            ("the system's usual places", places::system(host)),
            ("the install command's folder", places::installed(host)),
            ("Python's site-packages", places::python(host)),
            ("the dynamic loader's folders", places::dynamic_loader(host)),
        ]
    }

    fn look_in(&self, root: &Path, source: &str) -> Vec<Finding> {
        let toolkits = match self.toolkits_under(root, source) {
            Ok(toolkits) => toolkits,
            Err(rejection) => return vec![nothing(source, Some(root), &rejection)],
        };
        let mut findings = Vec::new();
        for toolkit in toolkits {
            findings.push(match self.unusable_because(&toolkit) {
                Some(rejection) => nothing(source, Some(&toolkit.root), &rejection),
                None => Finding::Toolkit(Box::new(toolkit)),
            });
        }
        findings
    }

    /// One toolkit or more, or else why there is none.
    fn toolkits_under(&self, root: &Path, source: &str) -> Result<Vec<Toolkit>, String> {
        let root = std::path::absolute(root).map_err(|error| error.to_string())?;
        if !root.is_dir() {
            return Err("there is no such folder".to_owned());
        }
        let mut toolkits = layout::toolkits_under(&root, source, &self.host);
        for toolkit in &mut toolkits {
            toolkit.is_nvrtc_linked =
                self.linked_release.is_some() && toolkit.version == self.linked_release;
        }
        if toolkits.is_empty() {
            return Err("it holds no CUDA libraries or headers".to_owned());
        }
        Ok(toolkits)
    }

    fn unusable_because(&self, toolkit: &Toolkit) -> Option<String> {
        match self.linked_release {
            Some(release) if toolkit.version != Some(release) => {
                Some(format!("it is not CUDA {release}, which is linked in"))
            }
            // Headers alone are of use only to a program that has NVRTC linked in.
            None if toolkit.libraries.is_empty() => {
                Some("it has CUDA's headers, but none of its libraries".to_owned())
            }
            _ => None,
        }
    }

    fn choose(&self, findings: Vec<Finding>) -> Result<Toolkit, Error> {
        let mut toolkits = Vec::new();
        for finding in &findings {
            if let Finding::Toolkit(toolkit) = finding {
                toolkits.push(&**toolkit);
            }
        }
        let ranking = self.ranking(&toolkits);
        let best = ranking.best(&toolkits);

        let mut attempts = Vec::new();
        let mut index = 0;
        for finding in findings {
            match finding {
                Finding::Nothing(attempt) => attempts.push(attempt),
                Finding::Toolkit(mut toolkit) if best == Some(index) => {
                    toolkit.passed_over = attempts;
                    return Ok(*toolkit);
                }
                Finding::Toolkit(toolkit) => {
                    attempts.push(Attempt {
                        rejection: ranking.rejection(&toolkit),
                        source: toolkit.reason,
                        path: Some(toolkit.root),
                    });
                    index += 1;
                }
            }
        }
        Err(Error::NotFound {
            wanted: match self.linked_release {
                Some(release) => format!("CUDA {release} toolkit"),
                None => "CUDA toolkit".to_owned(),
            },
            attempts,
            remedy: install::for_no_toolkit(&self.host, self.linked_release),
        })
    }

    fn ranking(&self, toolkits: &[&Toolkit]) -> Ranking<'_> {
        let purpose = match &self.build {
            Some(build) if build.needs_archive => Purpose::StaticBuild,
            Some(_) => Purpose::Build,
            None => Purpose::Run {
                built_with: self.built_with.as_deref(),
            },
        };
        Ranking::new(toolkits, purpose)
    }
}

fn nothing(source: &str, path: Option<&Path>, rejection: &str) -> Finding {
    Finding::Nothing(Attempt {
        source: source.to_owned(),
        path: path.map(Path::to_owned),
        rejection: rejection.to_owned(),
    })
}
