//! What takes the client's place without the feature `remote`.

use super::RemoteCache;
use super::transfer::{Failure, Fetched, Write};

pub(super) enum Client {}

impl Client {
    pub(super) fn open(_: &RemoteCache) -> Result<Self, Failure> {
        Err(Failure::Unusable(
            "this program was built without the feature `remote`".to_owned(),
        ))
    }

    pub(super) fn get(&self, _: String, _: impl FnOnce(Fetched)) {
        match *self {}
    }

    pub(super) fn upload(&self, _: Vec<Write>, _: impl FnOnce(Result<(), Failure>)) {
        match *self {}
    }
}
