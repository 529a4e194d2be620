//! The remote store as a [`Store`], for one look-up or one upload.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::Remote;
use super::object::ObjectName;
use super::transfer::Write;
use crate::hash::Digest;
use crate::{Store, Value};

/// Its writes are uploaded when it is dropped, in the background and in their order. So an object that
/// is written later never leads to one that is not there yet.
pub struct Connection<'a> {
    remote: &'a Remote,
    give_up: &'a dyn Fn() -> bool,
    start: Instant,
    cost: Duration,
    writes: RefCell<Vec<Write>>,
}

/// What an object holds. Changing this changes the format.
#[derive(Serialize, Deserialize)]
struct Object<V> {
    value: Arc<V>,
    /// How long the value took to make, which tells whether a slow hit was worth its wait.
    cost: Duration,
}

impl Remote {
    /// A connection that waits for no answer once `give_up` is true.
    pub fn connect<'a>(&'a self, give_up: &'a dyn Fn() -> bool) -> Connection<'a> {
        Connection {
            remote: self,
            give_up,
            start: Instant::now(),
            cost: Duration::ZERO,
            writes: RefCell::default(),
        }
    }

    /// A connection for writing. `cost` is how long the value that is put took to make.
    pub fn upload(&self, cost: Duration) -> Connection<'_> {
        let mut connection = self.connect(&|| false);
        connection.cost = cost;
        connection
    }
}

impl Store for Connection<'_> {
    const IS_REMOTE: bool = true;

    fn get<V: Value>(&self, key: &Digest) -> Option<Arc<V>> {
        let name = ObjectName::new(V::KIND, key);
        let bytes = self.remote.fetch(&name, self.give_up)?;
        let health = self.remote.health();
        let Some(Object { value, cost }) = self.remote.authenticator.decode(&name, &bytes) else {
            health.warn(
                "has an entry that is damaged or was written with another secret, which was ignored",
            );
            return None;
        };
        health.note_hit(self.start.elapsed(), cost);
        Some(value)
    }

    fn put<V: Value>(&self, key: &Digest, value: Arc<V>) -> io::Result<()> {
        let name = ObjectName::new(V::KIND, key);
        let cost = self.cost;
        self.writes.borrow_mut().push(Write::Put {
            name: name.to_string(),
            bytes: self
                .remote
                .authenticator
                .encode(&name, &Object { value, cost }),
        });
        Ok(())
    }

    /// If two machines do this at once, the change of one of them is lost.
    fn update<V: Value + Default>(
        &self,
        key: &Digest,
        change: impl FnOnce(&V) -> V + Send + 'static,
    ) -> io::Result<()> {
        let name = ObjectName::new(V::KIND, key);
        let authenticator = self.remote.authenticator;
        let change_bytes = move |stored: &[u8]| {
            let earlier = match authenticator.decode::<Object<V>>(&name, stored) {
                Some(object) => object.value,
                None => Arc::default(),
            };
            let object = Object {
                value: Arc::new(change(&earlier)),
                cost: Duration::ZERO,
            };
            authenticator.encode(&name, &object)
        };
        self.writes.borrow_mut().push(Write::Update {
            name: name.to_string(),
            change: Box::new(change_bytes),
        });
        Ok(())
    }
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        self.remote.send(self.writes.take());
    }
}

impl fmt::Debug for Connection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.remote.fmt(f)
    }
}
