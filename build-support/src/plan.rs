//! Deciding how one library is bound and linked.

use rtc_loader::{Error, Linkage, Toolkit};

use crate::Result;
use crate::libraries::NativeLibrary;
use crate::mode::Mode;
use crate::target::Target;

type FoundToolkit = std::result::Result<Toolkit, Error>;

pub(crate) struct Plan {
    pub(crate) linkage: Linkage,
    /// Why a library that has archives is not linked, unless it is loaded as was asked for.
    pub(crate) fallback_reason: Option<String>,
    /// `None` if bindgen did not run.
    pub(crate) bindings: Option<Bindings>,
    pub(crate) fingerprint: Option<String>,
    pub(crate) link_directives: Vec<String>,
}

/// The Rust that comes of the toolkit's own header.
pub(crate) struct Bindings {
    /// The header's functions, and those of its types that the crate has not committed.
    pub(crate) declarations: String,
    /// Functions that compile only if those declarations have the committed signatures.
    pub(crate) signature_checks: String,
    /// The function `address_of`, which looks those declarations up by name.
    pub(crate) address_of: String,
}

impl Plan {
    pub(crate) fn choose(
        library: &NativeLibrary,
        mode: Mode,
        toolkit: &FoundToolkit,
        target: &Target,
    ) -> Result<Self> {
        if library.component.is_only_an_archive() {
            return Ok(Self::for_archive_only(library, mode, toolkit, target));
        }
        let mut plan = Self::new(Linkage::Load);
        if mode == Mode::Load {
            return Ok(plan);
        }
        let Err(cause) = plan.bind_and_link(library, mode, toolkit, target) else {
            return Ok(plan);
        };

        let refusal = |how: &str| {
            let component = library.component;
            format!(
                "cannot link {component} {how}: {cause}\n\
                 Or set RTC_LINK=load to open it at run time."
            )
        };
        match (mode, library.archives) {
            (Mode::Shared, _) => return Err(refusal("dynamically")),
            (Mode::Static, Some(archives)) if archives.are_required => {
                return Err(refusal("statically"));
            }
            (_, Some(_)) => plan.fallback_reason = Some(summary(&cause)),
            (_, None) => {}
        }
        Ok(plan)
    }

    fn new(linkage: Linkage) -> Self {
        Self {
            linkage,
            fallback_reason: None,
            bindings: None,
            fingerprint: None,
            link_directives: Vec::new(),
        }
    }

    /// A library with no shared form is linked statically if it can be. Its absence fails no build,
    /// since few programs call it.
    fn for_archive_only(
        library: &NativeLibrary,
        mode: Mode,
        toolkit: &FoundToolkit,
        target: &Target,
    ) -> Self {
        let mut plan = Self::new(Linkage::Unavailable);
        if mode == Mode::Load {
            let reason = "RTC_LINK is load, or the feature `bindgen` is off.";
            plan.fallback_reason = Some(reason.to_owned());
        } else if let Err(cause) = plan.bind_and_link(library, Mode::Static, toolkit, target) {
            plan.fallback_reason = Some(summary(&cause));
        }
        plan
    }

    /// The bindings stay in the plan even if linking then fails.
    #[cfg(feature = "bindgen")]
    fn bind_and_link(
        &mut self,
        library: &NativeLibrary,
        mode: Mode,
        toolkit: &FoundToolkit,
        target: &Target,
    ) -> Result<()> {
        use crate::{headers, link};

        let toolkit = toolkit.as_ref().map_err(Error::to_string)?;
        link::check_c_library(target)?;
        self.bindings = Some(headers::bind(library, toolkit)?);
        if mode == Mode::Shared {
            self.link_directives = link::shared::link(library.component, toolkit, target)?;
            self.linkage = Linkage::Shared;
        } else if let Some(archives) = &library.archives {
            let linked = link::archives::link(library.module, archives, toolkit, target)?;
            self.link_directives = linked.directives;
            self.fingerprint = Some(linked.fingerprint);
            self.linkage = Linkage::Static;
        }
        Ok(())
    }

    #[cfg(not(feature = "bindgen"))]
    fn bind_and_link(
        &mut self,
        _: &NativeLibrary,
        _: Mode,
        _: &FoundToolkit,
        _: &Target,
    ) -> Result<()> {
        Err("the feature `bindgen` is off".to_owned())
    }
}

/// The first sentence of an error, without the places that were tried and the remedy.
fn summary(message: &str) -> String {
    let first_line = message.lines().next().unwrap_or_default();
    let mut sentences = first_line.split_inclusive(". ");
    sentences.next().unwrap_or_default().trim_end().to_owned()
}

#[cfg(all(test, feature = "bindgen"))]
mod tests {
    use super::*;
    use crate::libraries::{NVFATBIN, NVPTXCOMPILER, NVRTC};

    /// Plans with a toolkit that has no header to bind and no archive.
    fn plan(library: &NativeLibrary, mode: Mode, c_library: &str) -> Result<Plan> {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("include")).unwrap();
        let header = root.path().join("include/cuda.h");
        std::fs::write(header, "#define CUDA_VERSION 12080\n").unwrap();
        let target = Target {
            os: "linux".to_owned(),
            arch: "x86_64".to_owned(),
            c_library: c_library.to_owned(),
            has_static_c_runtime: false,
            out_dir: root.path().to_owned(),
        };
        Plan::choose(library, mode, &Toolkit::at(root.path()), &target)
    }

    #[test]
    fn on_musl_auto_loads_and_says_why() {
        let plan = plan(&NVRTC, Mode::Auto, "musl").unwrap();
        assert_eq!(plan.linkage, Linkage::Load);
        assert!(plan.link_directives.is_empty());
        let reason = plan.fallback_reason.unwrap();
        assert!(reason.contains("musl"), "{reason}");
    }

    #[test]
    fn on_musl_a_static_build_is_refused() {
        let message = plan(&NVRTC, Mode::Static, "musl").err().unwrap();
        assert!(message.contains("musl"), "{message}");
    }

    #[test]
    fn no_build_fails_for_want_of_the_ptx_compiler() {
        for (mode, reason) in [
            (Mode::Auto, "has no nvPTXCompiler.h"),
            (Mode::Static, "has no nvPTXCompiler.h"),
            (Mode::Shared, "has no nvPTXCompiler.h"),
            (Mode::Load, "RTC_LINK is load"),
        ] {
            let plan = plan(&NVPTXCOMPILER, mode, "gnu").unwrap();
            assert_eq!(plan.linkage, Linkage::Unavailable);
            let given = plan.fallback_reason.unwrap();
            assert!(given.contains(reason), "{given}");
        }
    }

    #[test]
    fn a_static_build_needs_nvrtc_but_can_do_without_nvfatbin() {
        let message = plan(&NVRTC, Mode::Static, "gnu").err().unwrap();
        assert!(
            message.contains("cannot link NVRTC statically"),
            "{message}"
        );

        let plan = plan(&NVFATBIN, Mode::Static, "gnu").unwrap();
        assert_eq!(plan.linkage, Linkage::Load);
        assert!(plan.fallback_reason.is_some());
    }
}
