//! A monotonic clock for native threads, the page and Web Workers.

/// Runs `work`, and returns its result and its duration in seconds.
pub fn measure_duration<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start_time = get_time_seconds();
    (work(), get_time_seconds() - start_time)
}

/// Seconds since an arbitrary fixed epoch.
#[cfg(not(target_arch = "wasm32"))]
pub fn get_time_seconds() -> f64 {
    static EPOCH: std::sync::LazyLock<std::time::Instant> =
        std::sync::LazyLock::new(std::time::Instant::now);
    EPOCH.elapsed().as_secs_f64()
}

/// Seconds since an arbitrary fixed epoch.
#[cfg(target_arch = "wasm32")]
pub fn get_time_seconds() -> f64 {
    use wasm_bindgen::JsCast;
    // A worker has no `window`, but both global scopes have `performance`.
    let performance = js_sys::Reflect::get(&js_sys::global(), &"performance".into());
    performance
        .map_or(0.0, |performance| web_sys::Performance::now(performance.unchecked_ref()) / 1e3)
}
