//! The page's handle to one Web Worker.

use super::message::{Reply, Request};
use crate::browser::{Listener, window};
use js_sys::futures::{future_to_promise, spawn_local};
use js_sys::{Array, Function, Object, Promise, Reflect};
use surflet::runtime::SharedValueCache;
use wasm_bindgen::prelude::*;
use web_sys::{
    Blob, BlobPropertyBag, Event, MessageEvent, Response, Url, WorkerOptions, WorkerType,
};

#[wasm_bindgen]
extern "C" {
    /// The URL of the wasm-bindgen glue script that loaded this module.
    #[wasm_bindgen(thread_local_v2, js_namespace = ["import", "meta"], js_name = url)]
    static GLUE_URL: JsValue;
}

/// Dropping a `Worker` terminates it immediately, even during a task.
pub struct Worker {
    pub id: u32,
    pub cache: SharedValueCache,
    handle: web_sys::Worker,
    _listeners: [Listener; 2],
}

impl Worker {
    /// Spawns a worker. `on_reply` receives the worker's id and each reply. Every kind of failure
    /// is reported as [`Reply::Failed`].
    pub fn spawn(on_reply: fn(u32, Reply)) -> Result<Self, JsValue> {
        let (id, options) = (surflet::util::random::generate_seed(), WorkerOptions::new());
        options.set_type(WorkerType::Module);
        options.set_name(&format_lock_name(id));
        let handle = web_sys::Worker::new_with_options(&get_bootstrap_url()?, &options)?;
        let on_message = Listener::new(&handle, "message", move |event: MessageEvent| {
            let reply = serde_wasm_bindgen::from_value(event.data())
                .expect("the message should be a Reply");
            if matches!(reply, Reply::Ready) {
                _ = watch_for_exit(id, move || on_reply(id, Reply::Failed("it was closed".into())));
            }
            on_reply(id, reply);
        });
        let on_error = Listener::new(&handle, "error", move |event: Event| {
            event.prevent_default();
            let message = Reflect::get(&event, &"message".into())
                .ok()
                .and_then(|message| message.as_string());
            on_reply(id, Reply::Failed(message.unwrap_or_else(|| "it could not start".into())));
        });
        let new_worker = handle.clone();
        spawn_local(async move {
            if send_module(&new_worker).await.is_err() {
                on_reply(id, Reply::Failed("it could not start".into()));
            }
        });
        Ok(Self {
            id,
            cache: SharedValueCache::default(),
            handle,
            _listeners: [on_message, on_error],
        })
    }

    pub fn send_task(&mut self, task_name: &str, task: JsValue) -> Result<(), JsValue> {
        let request = Request {
            task_name: task_name.into(),
            expired_ids: self.cache.take_expired_ids(),
            task,
        };
        self.handle.post_message(&serde_wasm_bindgen::to_value(&request)?)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.handle.terminate();
    }
}

/// Returns an object URL of `www/worker.js`. The script is embedded in this module, so that the two
/// always come from the same release.
fn get_bootstrap_url() -> Result<String, JsValue> {
    thread_local! {
        static BOOTSTRAP_URL: Result<String, JsValue> = {
            let (source, options) = (include_str!("../../../www/worker.js"), BlobPropertyBag::new());
            options.set_type("text/javascript");
            let script = Blob::new_with_str_sequence_and_options(&Array::of1(&source.into()), &options);
            script.and_then(|script| Url::create_object_url_with_blob(&script))
        };
    }
    BOOTSTRAP_URL.with(Result::clone)
}

/// Posts the compiled wasm module and its glue script to `worker`. The script is fetched once and
/// cached, since a new release may remove it from the server while this page is open.
async fn send_module(worker: &web_sys::Worker) -> Result<(), JsValue> {
    thread_local! {
        static GLUE_SCRIPT: Promise = future_to_promise(async {
            let response = window().fetch_with_str(&GLUE_URL.with(JsValue::as_string).unwrap_or_default()).await?;
            response.unchecked_into::<Response>().blob()?.await
        });
    }
    let message = Object::new();
    Reflect::set(&message, &"glue".into(), &GLUE_SCRIPT.with(Promise::clone).await?)?;
    Reflect::set(&message, &"module".into(), &wasm_bindgen::module())?;
    worker.post_message(&message)
}

fn format_lock_name(id: u32) -> String {
    format!("surflet worker {id}")
}

/// Calls `on_exit` when worker `id` releases its Web Lock. A worker that the browser kills fires no
/// event, so this is how its exit is detected.
fn watch_for_exit(id: u32, on_exit: impl FnOnce() + 'static) -> Result<JsValue, JsValue> {
    let locks = Reflect::get(&window().navigator(), &"locks".into())?;
    let request: Function = Reflect::get(&locks, &"request".into())?.dyn_into()?;
    request.call2(&locks, &format_lock_name(id).into(), &Closure::once_into_js(on_exit))
}
