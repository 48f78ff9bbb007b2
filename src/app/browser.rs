//! Wrappers of browser APIs: timers, keys, the clipboard, downloads and event listeners.

use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, EventTarget, HtmlAnchorElement, KeyboardEvent, Url, Window};

/// Time after which a download's object URL is revoked.
const DOWNLOAD_URL_LIFETIME_SECONDS: f64 = 60.0;

pub fn window() -> Window {
    web_sys::window().expect("window() should be called on the main thread")
}

pub fn run_after_delay(delay_seconds: f64, callback: impl FnOnce() + 'static) {
    let callback = Closure::once_into_js(callback);
    _ = window().set_timeout_with_callback_and_timeout_and_arguments_0(
        callback.unchecked_ref(),
        (delay_seconds * 1000.0) as i32,
    );
}

/// Registers the service worker for offline use, if the browser allows it. The page works without
/// it.
pub fn register_service_worker() {
    let container = window().navigator().service_worker();
    if !container.is_undefined() {
        js_sys::futures::spawn_local(async move { _ = container.register("offline.js").await });
    }
}

/// Copies `text` and returns whether it succeeded. A page served over plain HTTP has no clipboard.
pub async fn copy_to_clipboard(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && clipboard.write_text(text).await.is_ok()
}

/// If `event` is an arrow key, prevents its default action and returns its direction, with y up.
pub fn consume_arrow_key(event: &KeyboardEvent) -> Option<[f64; 2]> {
    let direction = match event.key().as_str() {
        "ArrowLeft" => [-1.0, 0.0],
        "ArrowRight" => [1.0, 0.0],
        "ArrowUp" => [0.0, 1.0],
        "ArrowDown" => [0.0, -1.0],
        _ => return None,
    };
    event.prevent_default();
    Some(direction)
}

/// Shows `question` in a modal dialog, and returns whether the user accepted.
pub fn confirm(question: &str) -> bool {
    window().confirm_with_message(question).unwrap_or(false)
}

/// Builds a file to download. Its chunks are blobs, which occupy no wasm memory.
#[derive(Default)]
pub struct DownloadBuilder(Array);

impl DownloadBuilder {
    pub fn push(&mut self, bytes: &[u8]) {
        let chunk = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)));
        self.0.push(&chunk.expect("a byte array should convert to a Blob"));
    }

    pub fn save_as(self, file_name: &str) {
        let blob =
            Blob::new_with_blob_sequence(&self.0).expect("the chunks should concatenate to a Blob");
        let url =
            Url::create_object_url_with_blob(&blob).expect("a Blob should have an object URL");
        let link = window().document().and_then(|document| document.create_element("a").ok());
        let link: HtmlAnchorElement =
            link.expect("the document should create an anchor element").unchecked_into();
        link.set_href(&url);
        link.set_download(file_name);
        link.click();
        run_after_delay(DOWNLOAD_URL_LIFETIME_SECONDS, move || _ = Url::revoke_object_url(&url));
    }
}

pub fn download_bytes(file_name: &str, bytes: &[u8]) {
    let mut file = DownloadBuilder::default();
    file.push(bytes);
    file.save_as(file_name);
}

/// An event listener that is removed when this is dropped.
pub struct Listener {
    target: EventTarget,
    event_name: &'static str,
    callback: Closure<dyn Fn(JsValue)>,
}

impl Listener {
    pub fn new<E: JsCast>(
        target: &EventTarget,
        event_name: &'static str,
        handler: impl Fn(E) + 'static,
    ) -> Self {
        let callback =
            Closure::<dyn Fn(JsValue)>::new(move |event: JsValue| handler(event.unchecked_into()));
        _ = target.add_event_listener_with_callback(event_name, callback.as_ref().unchecked_ref());
        Self { target: target.clone(), event_name, callback }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = self.target.remove_event_listener_with_callback(
            self.event_name,
            self.callback.as_ref().unchecked_ref(),
        );
    }
}
