//! The outputs of a link that completed.

use super::Linker;
use super::sys::nvJitLinkHandle;
use crate::Result;
use crate::call::{fetch, non_empty};
use crate::exit::RunningCall;
use crate::strings::text;

/// A link that completed.
///
/// # Errors
///
/// An output that the link's options did not ask for is [`Error::Native`](crate::Error::Native) or
/// [`Error::EmptyOutput`](crate::Error::EmptyOutput), depending on the release. Both say what it needs.
#[derive(Debug)]
pub struct Linked(pub(super) Linker);

impl Linked {
    /// The cubin.
    ///
    /// # Errors
    ///
    /// There is [no such output](Self#errors) with `-ptx`, or with a virtual arch.
    #[doc(
        alias = "nvJitLinkGetLinkedCubin",
        alias = "nvJitLinkGetLinkedCubinSize"
    )]
    pub fn cubin(&self) -> Result<Vec<u8>> {
        // SAFETY: the handle is live, and the two functions are a pair.
        let fetched = self.0.on_link_thread(|library, raw| unsafe {
            fetch!(
                library,
                raw,
                nvJitLinkGetLinkedCubinSize,
                nvJitLinkGetLinkedCubin
            )
        });
        let needs = "a cubin needs -arch=sm_XY, inputs for that arch, and no -ptx";
        output(fetched, "nvJitLinkGetLinkedCubin", needs)
    }

    /// The PTX, without its closing NUL.
    ///
    /// # Errors
    ///
    /// There is [no such output](Self#errors) without `-lto` and `-ptx`.
    #[doc(alias = "nvJitLinkGetLinkedPtx", alias = "nvJitLinkGetLinkedPtxSize")]
    pub fn ptx(&self) -> Result<String> {
        // SAFETY: the handle is live, and the two functions are a pair.
        let fetched = self.0.on_link_thread(|library, raw| unsafe {
            fetch!(
                library,
                raw,
                nvJitLinkGetLinkedPtxSize,
                nvJitLinkGetLinkedPtx
            )
        });
        let needs = "PTX needs -lto and -ptx, and only LTO-IR as input";
        Ok(text(output(fetched, "nvJitLinkGetLinkedPtx", needs)?))
    }

    /// The linked LTO-IR.
    ///
    /// # Errors
    ///
    /// There is [no such output](Self#errors) without `-lto`. It is
    /// [`Error::Unsupported`](crate::Error::Unsupported) before CUDA 13.3.
    #[doc(
        alias = "nvJitLinkGetLinkedLTOIR",
        alias = "nvJitLinkGetLinkedLTOIRSize"
    )]
    pub fn lto_ir(&self) -> Result<Vec<u8>> {
        // SAFETY: the handle is live, and the two functions are a pair.
        let fetched = self.0.on_link_thread(|library, raw| unsafe {
            fetch!(
                library,
                raw,
                nvJitLinkGetLinkedLTOIRSize,
                nvJitLinkGetLinkedLTOIR
            )
        });
        let needs = "LTO-IR needs -lto, and only LTO-IR as input";
        output(fetched, "nvJitLinkGetLinkedLTOIR", needs)
    }

    /// The errors that did not fail the link.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    pub fn error_log(&self) -> Result<String> {
        self.0.error_log()
    }

    /// The other messages.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    pub fn info_log(&self) -> Result<String> {
        self.0.info_log()
    }

    /// Lends the `nvJitLinkHandle` to `use_handle`, on the thread where all links run. Do not add
    /// to it or destroy it there, nor wait for another thread that links.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    pub fn with_raw<T: Send>(
        &self,
        use_handle: impl FnOnce(nvJitLinkHandle) -> T + Send,
    ) -> Result<T> {
        self.0.on_link_thread(|_, raw| {
            let _running = RunningCall::begin()?;
            Ok(use_handle(raw))
        })
    }
}

/// nvJitLink's logs do not say why an output is missing, so `needs` stands in for them.
fn output(
    fetched: Result<Vec<u8>>,
    function: &'static str,
    needs: &'static str,
) -> Result<Vec<u8>> {
    match fetched {
        Ok(bytes) => non_empty(bytes, function, needs),
        Err(error) => Err(error.with_log(|| Ok(needs.to_owned()))),
    }
}
