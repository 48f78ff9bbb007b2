//! The model and display settings. Only the model affects which faces are found.

use super::ScanState;
use crate::ui::library::ModelLibrary;
use crate::ui::widgets::{Checkbox, JobStatus, Select, Slider};
use leptos::prelude::*;
use surflet::util::palette::Palette;

#[component]
pub fn Settings() -> impl IntoView {
    let (scan, display) = (ScanState::get(), ScanState::get().display);
    let library = ModelLibrary::get();
    let get_model_keys = move || {
        [None]
            .into_iter()
            .chain(library.entries.get().into_iter().map(|entry| Some(entry.key)))
            .collect::<Vec<_>>()
    };
    view! {
        <section class="stack">
            <Select
                label="Model"
                options=Signal::derive(move || ["Built-in".to_owned()].into_iter().chain(library.entries.get().into_iter().map(|entry| entry.card.name)).collect())
                selected_index=Signal::derive(move || get_model_keys().iter().position(|key| *key == library.active_key.get()).unwrap_or(0))
                on_change=move |index: usize| scan.set_active_model(get_model_keys().swap_remove(index))
            />
            <p class="note">"To use a trained model, drop its file here or open it on the Train route."</p>
            <JobStatus runner=library.runner />
        </section>
        <details>
            <summary>"Display"</summary>
            <Checkbox
                label="The paper’s palette"
                value=Signal::derive(move || display.palette.get() == Palette::Paper)
                on_change=move |is_checked: bool| display.palette.set(if is_checked { Palette::Paper } else { Palette::ColorblindSafe })
            />
            <Checkbox
                label="Eye-dome lighting"
                value=Signal::derive(move || !display.is_unlit.get())
                on_change=move |is_checked: bool| display.is_unlit.set(!is_checked)
            />
            <Slider
                label="Point size"
                value=display.log2_point_scale
                on_change=move |log2_scale: f64| display.log2_point_scale.set(log2_scale)
                min=-2.0
                max=2.0
                steps=16
                text=|log2_scale| format!("×{:.1}", log2_scale.exp2())
            />
        </details>
    }
}
