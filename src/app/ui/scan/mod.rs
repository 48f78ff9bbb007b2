//! The Scan route, which segments a scan into faces and measures them.

mod colors;
mod crop;
mod display;
mod downloads;
mod editing;
mod explanation;
mod face_table;
mod inspector;
mod legend;
mod mesh;
mod scene;
mod settings;
mod stage;
mod state;

use super::drop::set_drop_handler;
use super::library::ModelLibrary;
use super::widgets::{FileButton, JobStatus, RouteLayout, format_count};
use leptos::prelude::*;
use surflet::simulate::scanner::SampleScene;
use surflet::workflows::scan::ScanSource;

pub use state::ScanState;

#[component]
pub fn ScanPage() -> impl IntoView {
    let scan = ScanState::get();
    set_drop_handler("Drop a scan to classify it", move |files| scan.open_files(files));
    untrack(|| scan.enter_route());
    view! {
        <RouteLayout
            phase=Signal::derive(move || scan.get_phase())
            file=Signal::derive(move || scan.get_status_file_name())
            stage=|| view! { <stage::ScanViewer /> }
        >
            <inspector::Inspector />
            <InputSection />
            <legend::Legend />
            <face_table::FaceTable />
            <downloads::Downloads />
            <crop::CropPanel />
            <settings::Settings />
        </RouteLayout>
    }
}

#[component]
fn InputSection() -> impl IntoView {
    let scan = ScanState::get();
    let render_sample_button = move |sample_scene: SampleScene| {
        view! { <button class="small" on:click=move |_| scan.open_scan(ScanSource::Sample(sample_scene), None)>{sample_scene.title()}</button> }
    };
    let is_stopped = move || {
        scan.scene.with(Option::is_some)
            && scan.segmentation.with(Option::is_none)
            && !scan.is_busy()
    };
    view! {
        <section class="stack">
            <div class="row">
                <FileButton label="Open a scan" primary=true on_files=Callback::new(move |files| scan.open_files(files)) />
                <p class="note grow">"or drop one anywhere. It stays on this device."</p>
            </div>
            <div class="row" role="group" aria-label="Samples">{SampleScene::ALL.map(render_sample_button)}</div>
        </section>
        <section class="stack">
            <div>
                <h1>{move || scan.scene.get().map_or("No scan yet".into(), |scene| scene.name.clone())}</h1>
                <p class="note" role="status">{move || format_summary(scan)}</p>
            </div>
            <JobStatus runner=scan.read_runner />
            <JobStatus runner=scan.analysis_runner hidden=Signal::derive(move || scan.read_runner.is_busy()) />
            <Show when=is_stopped>
                <button on:click=move |_| scan.analyze_scan()>"Classify these points"</button>
            </Show>
            {move || scan.segmentation.get()?.diagnostic.map(|diagnostic| view! { <p class="notice">{diagnostic.to_string()}</p> })}
        </section>
    }
}

fn format_summary(scan: ScanState) -> Option<String> {
    let scene = scan.scene.get()?;
    let summary = &scene.loaded_scan.summary;
    let library = ModelLibrary::get();
    let active_model = library.active_key.get().and_then(|key| library.find_entry(&key));
    let parts = [
        matches!(scene.source, ScanSource::Sample(_)).then(|| "Simulated sample".into()),
        scene.is_cropped.then(|| "Cropped".into()),
        Some(format!("{} points", format_count(summary.point_count))),
        (summary.triangle_count > 0)
            .then(|| format!("{} triangles", format_count(summary.triangle_count))),
        (summary.non_finite_count > 0)
            .then(|| format!("{} skipped as not finite", format_count(summary.non_finite_count))),
        scan.segmentation.get().map(|segmentation| {
            format!(
                "{} face{}",
                segmentation.faces.len(),
                if segmentation.faces.len() == 1 { "" } else { "s" }
            )
        }),
        active_model.map(|entry| format!("Model: {}", entry.card.name)),
    ];
    Some(parts.into_iter().flatten().collect::<Vec<String>>().join(" · "))
}
