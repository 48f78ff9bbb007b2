//! The 3D view as a component, with its toolbar, help overlay and WebGL error messages.

use leptos::html;
use leptos::prelude::*;

use super::PropertyList;
use crate::view::{Canvas, CanvasStatus, Framing, Layer, Pick};

const KEY_BINDINGS: [(&str, &str); 7] = [
    ("Orbit", "drag, or arrow keys"),
    ("Pan", "right-drag, two fingers, or Shift"),
    ("Zoom", "scroll, pinch, or + and −"),
    ("Move closer", "double-click"),
    ("Pick a point", "click, or Enter for the middle"),
    ("Show everything", "F"),
    ("This list", "?"),
];

#[component]
pub fn Viewer(
    /// The accessible description of the view.
    label: &'static str,
    /// Clicks pick points from the first layer.
    #[prop(into)]
    layers: Signal<Vec<Layer>>,
    /// The camera is reset whenever this changes.
    #[prop(into)]
    framing: Signal<Option<Framing>>,
    /// Receives `None` if a click hits no point.
    #[prop(optional, into)]
    on_pick: Option<Callback<(Option<Pick>,)>>,
    #[prop(default = true.into(), into)] lighting: Signal<bool>,
    /// Throttles redraws while workers are busy.
    #[prop(optional, into)]
    busy: Signal<bool>,
    /// Additional `(action, key)` rows for the help overlay.
    #[prop(optional)]
    keys: &'static [(&'static str, &'static str)],
    /// Receives the canvas, for overlays that need its camera.
    #[prop(default = RwSignal::new_local(None))]
    canvas: RwSignal<Option<Canvas>, LocalStorage>,
    /// Overlays, with the CSS class `over-top` or `over-bottom`.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    let element = NodeRef::<html::Canvas>::new();
    let (status, is_help_visible) = (RwSignal::new(CanvasStatus::Ready), RwSignal::new(false));
    element.on_load(move |element| {
        let handle_pick = move |pick| _ = on_pick.map(|on_pick| on_pick.run((pick,)));
        canvas.set(Some(Canvas::new(
            element,
            move |new_status| _ = status.try_set(new_status),
            handle_pick,
        )));
    });
    let framing = Memo::new(move |_| framing.get());
    Effect::new(move |_| {
        canvas.get().zip(framing.get()).map(|(canvas, framing)| canvas.set_framing(framing))
    });
    Effect::new(move |_| canvas.get().map(|canvas| canvas.set_lighting(lighting.get())));
    Effect::new(move |_| {
        canvas.get().map(|canvas| canvas.set_layers(layers.get(), busy.get_untracked()))
    });

    let get_error_message = move || match status.get() {
        CanvasStatus::Ready => None,
        CanvasStatus::NoWebGl2 => Some(
            "This browser has no WebGL2, so there is no 3D view. The tables and downloads all still work.",
        ),
        CanvasStatus::ContextLost => Some(
            "The browser took the 3D view away for a moment. Your work is safe, and the view will come back.",
        ),
    };
    let render_help = move || {
        let rows = KEY_BINDINGS
            .iter()
            .chain(keys)
            .map(|(action, key)| (action.to_string(), key.to_string()))
            .collect();
        is_help_visible
            .get()
            .then(|| view! { <div class="viewer-help card"><PropertyList rows /></div> })
    };
    let toggle_help = move || is_help_visible.update(|is_visible| *is_visible = !*is_visible);
    view! {
        <div class="viewer">
            <canvas
                node_ref=element
                tabindex="0"
                role="application"
                aria-label=label
                on:keydown=move |event| if event.key() == "?" { toggle_help() }
            />
            {move || get_error_message().map(|text| view! { <div class="viewer-message"><p role="status">{text}</p></div> })}
            {children.map(|children| children())}
            {render_help}
            <div class="viewer-tools row" hidden=move || status.get() == CanvasStatus::NoWebGl2>
                <button on:click=move |_| _ = canvas.get().map(|canvas| canvas.reset_camera())>"Frame"</button>
                <button aria-label="How to move the view" aria-expanded=move || is_help_visible.get().to_string() on:click=move |_| toggle_help()>"?"</button>
            </div>
        </div>
    }
}
