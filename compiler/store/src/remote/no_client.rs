//! What takes the store's place without the feature `remote`.

use super::RemoteCache;
use super::transfer::{Failure, Fetched, Upload};

pub(super) enum Store {}

impl Store {
    pub(super) fn open(_: &RemoteCache) -> Result<Self, Failure> {
        Err(Failure::Unusable(
            "this program was built without the feature `remote`".to_owned(),
        ))
    }

    pub(super) fn get(&self, _: String, _: impl FnOnce(Fetched)) {
        match *self {}
    }

    pub(super) fn upload(&self, _: Upload, _: impl FnOnce(Result<(), Failure>)) {
        match *self {}
    }
}
