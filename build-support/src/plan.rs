//! Deciding how one library is bound and linked.

use rtc_loader::{Error, Linkage, Toolkit};

use crate::Result;
use crate::libraries::NativeLibrary;
use crate::mode::Mode;
use crate::target::Target;

pub(crate) struct Plan {
    pub(crate) linkage: Linkage,
    /// Why a library that has archives is loaded, although loading was not asked for.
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
        toolkit: &std::result::Result<Toolkit, Error>,
        target: &Target,
    ) -> Result<Self> {
        let mut plan = Self {
            linkage: Linkage::Load,
            fallback_reason: None,
            bindings: None,
            fingerprint: None,
            link_directives: Vec::new(),
        };
        if mode == Mode::Load {
            return Ok(plan);
        }
        let outcome = match toolkit {
            Ok(toolkit) => plan.bind_and_link(library, mode, toolkit, target),
            Err(error) => Err(error.to_string()),
        };
        let Err(cause) = outcome else {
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

    /// The bindings stay in the plan even if linking then fails.
    #[cfg(feature = "bindgen")]
    fn bind_and_link(
        &mut self,
        library: &NativeLibrary,
        mode: Mode,
        toolkit: &Toolkit,
        target: &Target,
    ) -> Result<()> {
        use crate::{headers, link};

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
    fn bind_and_link(&mut self, _: &NativeLibrary, _: Mode, _: &Toolkit, _: &Target) -> Result<()> {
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
    use crate::libraries::{NVFATBIN, NVRTC};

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
