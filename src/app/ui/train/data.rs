//! The form for the training data: simulated patches, patch files, and confirmed faces.

use super::state::{SimulationChoice, TrainState};
use super::user_patches::UserPatches;
use crate::ui::widgets::{FileButton, Select, Slider, format_count};
use leptos::prelude::*;

#[component]
pub fn DataForm() -> impl IntoView {
    const SOURCES: [(SimulationChoice, &str); 3] = [
        (SimulationChoice::Varied, "Varied scans"),
        (SimulationChoice::Scanner, "Scanner (2.)"),
        (SimulationChoice::None, "None"),
    ];
    let (train, user_patches) = (TrainState::get(), TrainState::get().user_patches);
    let description = move || match train.settings.with(|settings| settings.simulation_choice) {
        SimulationChoice::Varied => {
            "Many sizes, sensors and noise levels, with edges as “unknown”: what real scans need."
        }
        SimulationChoice::Scanner => {
            "One primitive per patch, as in the paper. Such a model suits only scans like these."
        }
        SimulationChoice::None => "Only your own patches are used.",
    };
    let render_source_row = move |text: String, clear: fn(UserPatches)| {
        view! { <div class="row"><span class="note grow">{text}</span><button class="small" on:click=move |_| clear(user_patches)>"Remove"</button></div> }
    };
    view! {
        <details open>
            <summary>"1. Patches"</summary>
            <div class="stack">
                <Select
                    label="Simulated"
                    options=SOURCES.map(|(_, name)| name.to_owned()).to_vec()
                    selected_index=train.derive_setting(|settings| SOURCES.iter().position(|source| source.0 == settings.simulation_choice).unwrap_or(0))
                    on_change=train.create_setter(|settings, index: usize| settings.simulation_choice = SOURCES[index].0)
                />
                <p class="note">{description}</p>
                <Show when=move || train.settings.with(|settings| settings.simulation_choice != SimulationChoice::None)>
                    <Slider
                        label="Training + test patches"
                        value=train.derive_setting(|settings| settings.per_class.into())
                        on_change=train.create_setter(|settings, per_class: f64| settings.per_class = per_class.round() as u32)
                        min=40.0
                        max=2560.0
                        steps=6
                        log=true
                        text=|per_class| format!("{} + {}", format_count(6 * per_class as u64), format_count((1.5 * per_class) as u64))
                    />
                </Show>
                {move || {
                    let file_count = user_patches.files.with(Vec::len);
                    let text = format!("{} patch files; every fifth is held out.", format_count(file_count));
                    (file_count > 0).then(|| render_source_row(text, |user_patches| user_patches.files.set(Vec::new())))
                }}
                {move || {
                    let text = format!("{} patches from faces that you confirmed.", format_count(user_patches.count_face_patches()));
                    (user_patches.count_face_patches() > 0).then(|| render_source_row(text, |user_patches| user_patches.faces.set(Vec::new())))
                }}
                <div class="row">
                    <FileButton label="Add a folder" is_directory=true on_files=Callback::new(move |files| train.import_files(files)) />
                    <p class="note grow">"of plane/, cylinder/ and so on, one patch per file. Or add faces on Scan."</p>
                </div>
            </div>
        </details>
    }
}
