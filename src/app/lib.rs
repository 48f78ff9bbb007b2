//! The entry point of the page and of its Web Workers, which run the same wasm module. A worker is
//! recognized by having no `window`.

mod browser;
mod store;
mod ui;
mod view;
mod workers;

#[wasm_bindgen::prelude::wasm_bindgen(start)]
fn start() {
    if web_sys::window().is_some() { ui::mount_app() } else { workers::serve_tasks() }
}
