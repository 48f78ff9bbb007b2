//! The Learn route: an interactive support vector machine, and a step-by-step guide to it.

mod csv_import;
mod grid_search;
mod guide;
mod lift;
mod patch;
mod plane;
mod results;
mod settings;
mod share;
mod stage;
mod state;
mod stepper;

use super::drop::set_drop_handler;
use super::widgets::{JobStatus, RouteLayout};
use leptos::prelude::*;
use state::{DisplayMode, LearnState};
use surflet::lessons::svm::GuideStep;

#[component]
pub fn LearnPage() -> impl IntoView {
    let learn = LearnState::get();
    set_drop_handler("Drop a CSV table to plot it", |files| {
        csv_import::CsvImport::get().import_files(files)
    });
    share::sync_with_location(learn);
    let is_guided = Memo::new(move |_| learn.step.get().is_some());
    let is_embedded = move || learn.mode.get() == DisplayMode::Embedded;
    view! {
        <RouteLayout phase=Signal::derive(move || learn.get_phase()) stage=|| view! { <stage::Stage /> }>
            <div class="learn-alerts stack">
                <JobStatus runner=learn.file_runner />
                {[learn.training_runner, learn.validation_runner].map(|runner| view! { <JobStatus runner hidden=true /> })}
            </div>
            <Show when=move || learn.mode.get() == DisplayMode::Lecture>
                <button class="quiet small learn-leave" on:click=move |_| share::set_lecture_mode(learn, false)>"Leave full screen"</button>
            </Show>
            <Show when=move || !is_guided.get() fallback=guide::Guide>
                <Show when=move || learn.mode.get() == DisplayMode::Normal>
                    <section class="row">
                        <div class="grow"><h1>"How an SVM decides"</h1><p class="note">"New to this? It takes ten minutes."</p></div>
                        <button class="primary" on:click=move |_| learn.go_to_step(GuideStep::WidestGap)>"Guide me"</button>
                    </section>
                </Show>
                <settings::Settings />
                <results::Results />
                <results::SelectedPoint />
                <Show when=move || !is_embedded()>
                    <settings::Presets />
                    <grid_search::GridSearchPanel />
                    <stepper::SmoStepper />
                    <csv_import::CsvImportPanel />
                </Show>
            </Show>
            <section class="on-phone"><stage::Legend /></section>
            <Show when=move || !is_embedded()><share::Share /></Show>
        </RouteLayout>
    }
}
