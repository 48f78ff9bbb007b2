//! The messages between the page and a worker.

use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub task_name: String,
    /// Ids of the shared values that the page has dropped, for the worker to evict.
    pub expired_ids: Vec<u64>,
    #[serde(with = "serde_wasm_bindgen::preserve")]
    pub task: JsValue,
}

/// `benches/page` reads the keys `Finished`, `result` and `megabytes`.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    Ready,
    Finished {
        #[serde(with = "serde_wasm_bindgen::preserve")]
        result: JsValue,
        /// The size of the worker's wasm memory, which never shrinks.
        megabytes: usize,
    },
    /// The worker panicked, was killed or could not start.
    Failed(String),
}
