//! Conditional rendering that rebuilds the view instead of patching it.

use std::hash::Hash;

use leptos::prelude::*;

/// Calls `render_view` to build a new view whenever `get_key` changes. A plain closure would patch
/// the previous view's elements, and so carry over its canvas, scroll position and open
/// `<details>`.
pub fn render_keyed<K: Copy + Eq + Hash + Send + Sync + 'static>(
    get_key: impl Fn() -> K + Send + 'static,
    render_view: impl Fn(K) -> AnyView + Clone + Send + 'static,
) -> impl IntoView {
    view! { <For each=move || [get_key()] key=|key| *key children=render_view /> }
}
