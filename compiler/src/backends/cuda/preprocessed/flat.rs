//! A sliced program that is preprocessed throughout, so that it can be edited and compiled with other options.

use rtc_slicer::{Slice, Summary};

use super::Preprocessed;
use crate::backends::cuda::runner::Runner;
use crate::backends::pieces::Piece;
use crate::{Emit, Result};

#[derive(Clone)]
pub(in crate::backends::cuda) struct Flat {
    pub(in crate::backends::cuda) text: String,
    /// With the program's macros expanded.
    pub(in crate::backends::cuda) expressions: Vec<String>,
    log: String,
    undefinitions: String,
    may_vary_shared_alignment: bool,
}

impl Preprocessed {
    pub(in crate::backends::cuda) fn flatten(&self, slice: &Slice) -> Flat {
        let mut text = slice.text.clone();
        let mut log = self.log.clone();
        if let Some(rest) = &self.rest {
            log += &rest.log;
            if slice.ends_before_verbatim {
                text += &self.text[rest.start..];
            }
        }
        Flat {
            text,
            expressions: self.expressions.clone(),
            log,
            undefinitions: self.undefinitions.clone(),
            may_vary_shared_alignment: slice.may_vary_shared_alignment,
        }
    }
}

impl Flat {
    pub(in crate::backends::cuda) fn compile(
        &self,
        runner: &mut Runner<'_>,
        options: Vec<String>,
        kind: Emit,
    ) -> Result<Piece> {
        let whole = Preprocessed {
            text: self.text.clone(),
            expressions: self.expressions.clone(),
            constants: Vec::new(),
            log: self.log.clone(),
            undefinitions: self.undefinitions.clone(),
            rest: None,
        };
        let slice = Slice {
            text: self.text.clone(),
            ends_before_verbatim: false,
            is_respelled: true,
            may_vary_shared_alignment: self.may_vary_shared_alignment,
            summary: Summary::default(),
        };
        whole.compile(runner, &slice, options, kind)
    }
}
