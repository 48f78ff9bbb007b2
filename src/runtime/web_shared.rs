//! Sharing of large values among Web Workers, which have no shared memory.
//!
//! A [`Shared`] value is sent to each worker once, and after that only its id is sent. The page
//! keeps the master copy as the JavaScript value that it received and never decodes it, so holding
//! a scan costs the main thread no time, and a worker can be replaced at any moment.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wasm_bindgen::JsValue;

/// An immutable value that many tasks read. `T` must not contain another `Shared`.
pub struct Shared<T>(Arc<SharedEntry<T>>);

struct SharedEntry<T> {
    id: u64,
    value: OnceLock<T>,
    /// The serialized value, until the first dereference decodes it into `value`.
    encoded: Mutex<Option<JsValue>>,
}

type AnyEntry = dyn Any + Send + Sync;

/// The shared values that both ends of one page-to-worker channel hold.
#[derive(Default)]
pub struct SharedValueCache {
    entries: HashMap<u64, Weak<AnyEntry>>,
    /// Strong references, by which a worker keeps each value until the page evicts it. `None` on
    /// the page.
    retained: Option<HashMap<u64, Arc<AnyEntry>>>,
}

thread_local! {
    /// The cache for the message being encoded or decoded. Serde cannot pass it as an argument.
    static ACTIVE_CACHE: RefCell<SharedValueCache> = RefCell::default();
}

impl SharedValueCache {
    /// Creates a worker's cache, which keeps its values alive. The page uses `default`.
    pub fn for_worker() -> Self {
        Self { retained: Some(HashMap::new()), ..Self::default() }
    }

    /// Encodes `message`. A [`Shared`] value that the receiver holds is encoded as its id only.
    pub fn encode(
        &mut self,
        message: &impl Serialize,
    ) -> Result<JsValue, serde_wasm_bindgen::Error> {
        self.run_as_active(|| serde_wasm_bindgen::to_value(message))
    }

    /// Decodes `message`, and caches each [`Shared`] value that it contains.
    pub fn decode<T: DeserializeOwned>(
        &mut self,
        message: JsValue,
    ) -> Result<T, serde_wasm_bindgen::Error> {
        self.run_as_active(|| serde_wasm_bindgen::from_value(message))
    }

    /// Runs `work` with `self` installed as `ACTIVE_CACHE`.
    fn run_as_active<R>(&mut self, work: impl FnOnce() -> R) -> R {
        ACTIVE_CACHE.set(std::mem::take(self));
        let result = work();
        *self = ACTIVE_CACHE.take();
        result
    }

    /// On the page: removes and returns the ids of the values dropped since the last call.
    pub fn take_expired_ids(&mut self) -> Vec<u64> {
        self.entries.extract_if(|_, entry| entry.strong_count() == 0).map(|(id, _)| id).collect()
    }

    /// In a worker: frees the values with these `ids`, which the page has dropped.
    pub fn evict(&mut self, ids: &[u64]) {
        for id in ids {
            self.entries.remove(id);
            self.retained.as_mut().map(|retained| retained.remove(id));
        }
    }

    /// Caches `entry` under `id`. Returns whether it is new, and so unknown to the other end.
    fn register(&mut self, id: u64, entry: Arc<AnyEntry>) -> bool {
        let is_new = self.entries.insert(id, Arc::downgrade(&entry)).is_none();
        self.retained.as_mut().map(|retained| retained.insert(id, entry));
        is_new
    }
}

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        // Random, since the page and every worker create ids. 53 bits fit a JavaScript number.
        let id = getrandom::u64().expect("the browser should provide an entropy source") >> 11;
        Self(Arc::new(SharedEntry { id, value: value.into(), encoded: Mutex::new(None) }))
    }

    fn lock_encoded(&self) -> std::sync::MutexGuard<'_, Option<JsValue>> {
        self.0.encoded.lock().expect("the mutex cannot be poisoned on a single thread")
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: DeserializeOwned> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        let decode_value =
            || serde_wasm_bindgen::from_value(self.lock_encoded().take().unwrap_or_default());
        self.0
            .value
            .get_or_init(|| decode_value().expect("a shared value should decode as its own type"))
    }
}

#[derive(Serialize, Deserialize)]
struct SharedValueMessage {
    id: u64,
    /// Null if the receiver has the value cached.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    encoded: JsValue,
}

impl<T: Serialize + Send + Sync + 'static> Serialize for Shared<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_new =
            ACTIVE_CACHE.with_borrow_mut(|cache| cache.register(self.0.id, self.0.clone()));
        let encoded = match self.0.value.get() {
            _ if !is_new => JsValue::NULL,
            Some(value) => serde_wasm_bindgen::to_value(value).map_err(S::Error::custom)?,
            None => self.lock_encoded().clone().unwrap_or_default(),
        };
        SharedValueMessage { id: self.0.id, encoded }.serialize(serializer)
    }
}

impl<'de, T: Send + Sync + 'static> Deserialize<'de> for Shared<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let SharedValueMessage { id, encoded } = SharedValueMessage::deserialize(deserializer)?;
        ACTIVE_CACHE.with_borrow_mut(|cache| {
            if encoded.is_null() {
                let entry = cache
                    .entries
                    .get(&id)
                    .and_then(Weak::upgrade)
                    .and_then(|entry| entry.downcast().ok());
                return entry.map(Self).ok_or_else(|| {
                    D::Error::custom(format!("shared value {id} is not in the cache"))
                });
            }
            let entry = Arc::new(SharedEntry {
                id,
                value: OnceLock::new(),
                encoded: Mutex::new(Some(encoded)),
            });
            cache.register(id, entry.clone());
            Ok(Self(entry))
        })
    }
}
