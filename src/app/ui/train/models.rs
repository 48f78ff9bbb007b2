//! The user's models: rename, use, download and delete.

use leptos::prelude::*;

use super::state::TrainState;
use crate::browser::confirm;
use crate::ui::Route;
use crate::ui::library::{LibraryEntry, ModelLibrary};
use crate::ui::scan::ScanState;
use crate::ui::widgets::{FileButton, JobStatus, format_count};

#[component]
pub fn ModelList() -> impl IntoView {
    let (train, library) = (TrainState::get(), ModelLibrary::get());
    view! {
        <section class="stack" aria-label="Your models">
            <div class="row">
                <h2 class="grow">"Your models"</h2>
                <FileButton label="Open a model" multiple=true on_files=Callback::new(move |files| train.import_files(files)) />
            </div>
            <JobStatus runner=library.runner />
            <p class="note">"They stay in this browser, which may clear them. Download one to keep or share it."</p>
            {move || library.entries.get().into_iter().map(|entry| render_model_card(library, entry)).collect_view()}
        </section>
    }
}

fn render_model_card(library: ModelLibrary, entry: LibraryEntry) -> impl IntoView {
    let (card, stored_entry) = (entry.card.clone(), StoredValue::new(entry));
    let score = card
        .find_primary_score()
        .map_or("no held-out score".into(), |score| format!("rate {:.3}", score.accuracy));
    let rename_model = move |event| {
        let name = event_target_value(&event).trim().to_owned();
        if !name.is_empty() {
            library.rename_model(stored_entry.get_value(), name);
        }
    };
    let delete_model = move |_| {
        let entry = stored_entry.get_value();
        if confirm(&format!("Delete “{}” from this browser?", entry.card.name)) {
            ScanState::get().delete_model(entry.key);
        }
    };
    view! {
        <div class="model stack">
            <input type="text" aria-label="Model name" maxlength="200" prop:value=card.name on:change=rename_model />
            <p class="note">{format!("{}, {}; {} patches; {score}", card.feature_config, card.method.title(), format_count(card.training.patch_count))}</p>
            <div class="row">
                <button class="small" on:click=move |_| use_on_scan(stored_entry.get_value().key)>"Use"</button>
                <button class="small" on:click=move |_| library.download_model(stored_entry.get_value())>"Save as JSON"</button>
                <button class="small" on:click=delete_model>"Delete"</button>
            </div>
        </div>
    }
}

fn use_on_scan(key: String) {
    ScanState::get().set_active_model(Some(key));
    Route::Scan.navigate();
}

/// Buttons to download or use the model that has `key` in the model library.
#[component]
pub fn ModelActions(key: String) -> impl IntoView {
    let (library, key) = (ModelLibrary::get(), StoredValue::new(key));
    let find_entry = move || key.with_value(|key| library.find_entry(key));
    view! {
        <div class="row" hidden=move || find_entry().is_none()>
            <button class="primary" on:click=move |_| find_entry().into_iter().for_each(|entry| library.download_model(entry))>"Download model"</button>
            <button on:click=move |_| use_on_scan(key.get_value())>"Use it on Scan"</button>
        </div>
    }
}
