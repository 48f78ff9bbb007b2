//! The worker's message loop, which runs each task that it receives.

use std::cell::RefCell;

use super::message::{Reply, Request};
use crate::browser::Listener;
use js_sys::{Array, Object, Uint8Array};
use surflet::runtime::{SharedValueCache, Task};
use surflet::workflows::{TaskHandler, dispatch_task};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

/// A wasm memory page is 64 KiB.
const WASM_PAGES_PER_MB: usize = 16;

pub fn serve_tasks() {
    // Without this hook, the page would receive only the wasm trap's message, "unreachable".
    std::panic::set_hook(Box::new(|panic| send_reply(&Reply::Failed(panic.to_string()))));
    let cache = RefCell::new(SharedValueCache::for_worker());
    std::mem::forget(Listener::new(&get_global_scope(), "message", move |event: MessageEvent| {
        let Request { task_name, expired_ids, task } =
            serde_wasm_bindgen::from_value(event.data()).expect("the message should be a Request");
        let cache = &mut *cache.borrow_mut();
        cache.evict(&expired_ids);
        let result = dispatch_task(&task_name, TaskRunner { cache, task })
            .expect("task_name should be in the task registry");
        send_reply(&Reply::Finished {
            result,
            megabytes: core::arch::wasm32::memory_size(0) / WASM_PAGES_PER_MB,
        });
    }));
    send_reply(&Reply::Ready);
}

struct TaskRunner<'a> {
    cache: &'a mut SharedValueCache,
    task: JsValue,
}

impl TaskHandler for TaskRunner<'_> {
    type Output = JsValue;

    fn handle_task<T: Task>(self) -> JsValue {
        let task: T =
            self.cache.decode(self.task).expect("the task should decode as its named type");
        self.cache.encode(&task.run()).expect("every task output should be serializable")
    }
}

fn get_global_scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn send_reply(reply: &Reply) {
    let (message, buffers) = (
        serde_wasm_bindgen::to_value(reply).expect("every Reply should be serializable"),
        Array::new(),
    );
    collect_buffers(&message, &buffers);
    get_global_scope()
        .post_message_with_transfer(&message, &buffers)
        .expect("postMessage should accept the reply");
}

/// Appends the byte buffers in `value` to `buffers`, to be transferred instead of copied.
fn collect_buffers(value: &JsValue, buffers: &Array) {
    if !value.is_object() {
        return;
    }
    match value.dyn_ref::<Uint8Array>() {
        Some(bytes) => _ = buffers.push(&bytes.buffer()),
        None => Object::values(value.unchecked_ref::<Object>())
            .iter()
            .for_each(|child| collect_buffers(&child, buffers)),
    }
}
