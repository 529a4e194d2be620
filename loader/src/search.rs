use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::host::{Host, Os};
use crate::{Attempt, BuildInfo, Component, Error, Toolkit, Version, install, layout, places};

const SETTINGS: [&str; 3] = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"];

/// One step of the search order: its name, and its folders, which are worked out only if needed.
type Step<'a> = (&'static str, &'a dyn Fn() -> Vec<PathBuf>);

/// A search for a [`Toolkit`], in the [usual order](crate).
#[derive(Clone, Debug)]
#[must_use]
pub struct Search {
    pub(crate) host: Host,
    built_with: Option<PathBuf>,
    release: Option<Version>,
    pkg_config: Option<fn() -> Vec<PathBuf>>,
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
            release: None,
            pkg_config: None,
        }
    }

    /// Also tries the toolkit that a `-sys` crate saw when it was built. If that crate is linked
    /// statically, only its release will do, unless a variable names another.
    pub fn built_with(mut self, build: &BuildInfo) -> Self {
        self.built_with = build.toolkit_root.map(PathBuf::from);
        self.release = build
            .version
            .filter(|_| build.linkage == crate::Linkage::Static);
        self
    }

    /// Searches for a build's target, and asks `pkg_config` for library folders in its turn.
    #[doc(hidden)]
    pub fn for_build(mut self, os: &str, arch: &str, pkg_config: fn() -> Vec<PathBuf>) -> Self {
        self.host.os = Os::named(os);
        self.host.arch = arch.to_owned();
        self.pkg_config = Some(pkg_config);
        self
    }

    /// The first toolkit with a working NVRTC or, failing that, the first with any part at all.
    pub fn find(&self) -> Result<Toolkit, Error> {
        let host = &self.host;
        if host.os == Os::Mac {
            return Err(Error::NoCudaOnPlatform);
        }
        if let Some((name, root)) = SETTINGS
            .iter()
            .find_map(|name| Some((name, host.path(name)?)))
        {
            return self.only(&root, name);
        }
        let steps: [Step<'_>; 9] = [
            ("the active conda environment", &|| {
                Vec::from_iter(host.path("CONDA_PREFIX"))
            }),
            ("the active virtualenv", &|| {
                Vec::from_iter(host.path("VIRTUAL_ENV"))
            }),
            ("the toolkit seen at build time", &|| {
                Vec::from_iter(self.built_with.clone())
            }),
            ("nvcc on PATH", &|| places::prefixes_of("nvcc", host)),
            ("pkg-config at build time", &|| {
                self.pkg_config.map_or(Vec::new(), |ask| ask())
            }),
            ("the system's usual places", &|| places::system(host)),
            ("the install command's folder", &|| {
                Vec::from_iter(install::managed_folder(host))
            }),
            ("Python's site-packages", &|| places::python(host)),
            ("the dynamic loader's folders", &|| {
                places::dynamic_loader(host)
            }),
        ];
        let attempt = |source: &str, path, rejection: &str| Attempt {
            source: source.to_owned(),
            path,
            rejection: rejection.to_owned(),
        };
        let mut attempts = vec![attempt(&SETTINGS.join(", "), None, "not set")];
        let mut seen = HashSet::new();
        let mut partial = None;
        for (source, roots) in steps {
            let roots = roots();
            if roots.is_empty() {
                attempts.push(attempt(source, None, "none"));
            }
            for root in roots.into_iter().filter(|root| seen.insert(root.clone())) {
                let rejection = match self.best_under(&root, source, self.release) {
                    Ok(toolkit) if can_compile(&toolkit) => {
                        return Ok(Toolkit {
                            passed_over: attempts,
                            ..toolkit
                        });
                    }
                    Ok(toolkit) => {
                        partial.get_or_insert(toolkit);
                        "it has parts of CUDA, but not NVRTC with its builtins".to_owned()
                    }
                    Err(rejection) => rejection,
                };
                attempts.push(attempt(source, Some(root), &rejection));
            }
        }
        // Stray headers are of use only to a program that has NVRTC linked in.
        match partial.filter(|toolkit| self.release.is_some() || !toolkit.libraries.is_empty()) {
            Some(toolkit) => Ok(Toolkit {
                passed_over: attempts,
                ..toolkit
            }),
            None => Err(Error::NotFound {
                wanted: self
                    .release
                    .map_or("CUDA toolkit".into(), |v| format!("CUDA {v} toolkit")),
                attempts,
                remedy: install::installing(host, self.release),
            }),
        }
    }

    /// The toolkit that `setting` names; there is no falling through to another.
    #[doc(hidden)]
    pub fn only(&self, root: &Path, setting: &str) -> Result<Toolkit, Error> {
        self.best_under(root, setting, None)
            .map_err(|rejection| Error::WrongSetting {
                setting: setting.to_owned(),
                path: root.to_owned(),
                rejection,
                remedy: install::installing(&self.host, self.release),
            })
    }

    fn best_under(
        &self,
        root: &Path,
        source: &str,
        release: Option<Version>,
    ) -> Result<Toolkit, String> {
        let root = std::path::absolute(root).map_err(|error| error.to_string())?;
        if !root.is_dir() {
            return Err("there is no such folder".to_owned());
        }
        let mut best = Err("it holds no CUDA libraries or headers".to_owned());
        for mut toolkit in layout::toolkits_under(&root, &self.host) {
            toolkit.reason = source.to_owned();
            if let Some(release) = release.filter(|&release| toolkit.version != Some(release)) {
                best = best.map_err(|_| format!("it is not CUDA {release}, which is linked in"));
            } else if can_compile(&toolkit) {
                return Ok(toolkit);
            } else {
                best = best.or(Ok(toolkit));
            }
        }
        best
    }
}

fn can_compile(toolkit: &Toolkit) -> bool {
    toolkit.libraries.contains_key(&Component::NvrtcBuiltins)
}
