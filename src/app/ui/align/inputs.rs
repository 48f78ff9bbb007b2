//! Controls that select the model and the scene, and the summary of the model's training.

use super::state::{AlignState, DEFAULT_PERTURBATION};
use crate::browser::download_bytes;
use crate::ui::drop::InputFile;
use crate::ui::job_runner::JobRunner;
use crate::ui::widgets::{FileButton, JobStatus, Slider, format_count};
use leptos::prelude::*;
use surflet::register::RegistrationMethod;
use surflet::runtime::{FileHandle, Pool, strip_extension};
use surflet::simulate::registration::{Perturbation, SampleModel};
use surflet::util::random::generate_seed;
use surflet::workflows::align::chart::{AxisScale, Chart};
use surflet::workflows::align::{ModelSource, SceneSource, WriteMaps};

fn create_first_file_callback(
    open_file: impl Fn(FileHandle) + Send + Sync + 'static,
) -> Callback<Vec<InputFile>> {
    Callback::new(move |files: Vec<InputFile>| {
        _ = files.into_iter().next().map(|input| open_file(FileHandle(input.file)))
    })
}

#[component]
pub fn ModelPicker() -> impl IntoView {
    let align = AlignState::get();
    let render_sample_button = move |sample: SampleModel| {
        let is_open = move || {
            align.model.get().is_some_and(
                |model| matches!(model.source, ModelSource::Sample(open_sample) if open_sample == sample),
            )
        };
        view! { <button class="small" aria-pressed=move || is_open().to_string() on:click=move |_| align.open_model(ModelSource::Sample(sample))>{sample.title()}</button> }
    };
    let get_file_name = move || match &align.model.get().as_deref()?.source {
        ModelSource::File(file) => Some(file.name()),
        ModelSource::Sample(_) => None,
    };
    view! {
        <div class="stack">
            <div class="row">
                <FileButton label="Open a model" primary=true on_files=create_first_file_callback(move |file| align.open_model(ModelSource::File(file))) />
                <p class="note grow file-name">{move || get_file_name().unwrap_or("A CAD mesh, or a good scan".into())}</p>
            </div>
            <div class="row" role="group" aria-label="Sample models">{SampleModel::ALL.map(render_sample_button)}</div>
        </div>
    }
}

#[component]
pub fn InputPicker() -> impl IntoView {
    let align = AlignState::get();
    // `table_contains_model` is `None` for the perturbed copy. Clicking the active button draws a new
    // seed.
    let render_sample_button = move |(table_contains_model, title): (
        Option<bool>,
        &'static str,
    )| {
        let is_open = move || match align.source.get() {
            SceneSource::File(_) => false,
            SceneSource::Perturbed(..) => table_contains_model.is_none(),
            SceneSource::Table { contains_model, .. } => {
                table_contains_model == Some(contains_model)
            }
        };
        let open_scene = move |_| {
            let seed = if is_open() { generate_seed().into() } else { 1 };
            let create_table_source = |contains_model| SceneSource::Table { contains_model, seed };
            align.open_scene(table_contains_model.map_or(
                SceneSource::Perturbed(get_perturbation_and_seed(align).0, seed),
                create_table_source,
            ));
        };
        view! { <button class="small" aria-pressed=move || is_open().to_string() on:click=open_scene>{title}</button> }
    };
    let get_scene_file = move || match align.source.get() {
        SceneSource::File(file) => Some(file),
        _ => None,
    };
    let swap_button = move || {
        let (ModelSource::File(model), scene) =
            (align.model.get()?.source.clone(), get_scene_file()?)
        else {
            return None;
        };
        let swap_inputs = move |_| {
            align.open_model(ModelSource::File(scene.clone()));
            align.open_scene(SceneSource::File(model.clone()));
        };
        Some(
            view! { <button class="small" title="Exchange the model and the scene" on:click=swap_inputs>"Swap"</button> },
        )
    };
    let shared_scan_button = move || {
        let file = align.get_shared_scan()?;
        let title = format!("Search {}", file.name());
        let open_scene = move |_| align.open_scene(SceneSource::File(file.clone()));
        Some(view! { <button class="small" title=title on:click=open_scene>"From Scan"</button> })
    };
    let model_prompt = move || {
        let is_sample = matches!(align.model.get()?.source, ModelSource::Sample(_));
        let file_name = align.get_shared_scan().filter(|_| is_sample)?.name();
        Some(
            view! { <p class="notice">{format!("To compare {file_name} with its CAD model, open that here.")}</p> },
        )
    };
    let samples =
        [(None, "Spoiled copy"), (Some(true), "Cluttered table"), (Some(false), "Not there")];
    view! {
        <section class="stack">{model_prompt}<ModelPicker /></section>
        <section class="stack">
            <div class="row">
                <FileButton label="Open a scene" primary=true on_files=create_first_file_callback(move |file| align.open_scene(SceneSource::File(file))) />
                <p class="note grow file-name">{move || get_scene_file().map_or("Where to look for it".into(), |file| file.name())}</p>
                {swap_button}
            </div>
            <div class="row" role="group" aria-label="Sample scenes">{samples.map(render_sample_button)}{shared_scan_button}</div>
        </section>
    }
}

/// Returns the scene's perturbation and seed, or the defaults if the scene is not a perturbed copy.
fn get_perturbation_and_seed(align: AlignState) -> (Perturbation, u64) {
    match align.source.get() {
        SceneSource::Perturbed(perturbation, seed) => (perturbation, seed),
        _ => (DEFAULT_PERTURBATION, 1),
    }
}

#[component]
pub fn PerturbationSliders() -> impl IntoView {
    let align = AlignState::get();
    let render_slider = move |label,
                              [min, max]: [f64; 2],
                              steps,
                              text: fn(f64) -> String,
                              get_value: fn(&Perturbation) -> f64,
                              set_value: fn(&mut Perturbation, f64)| {
        let on_change = move |value: f64| {
            let (mut perturbation, seed) = get_perturbation_and_seed(align);
            set_value(&mut perturbation, value);
            align.open_scene(SceneSource::Perturbed(perturbation, seed));
        };
        view! { <Slider label value=Signal::derive(move || get_value(&get_perturbation_and_seed(align).0)) on_change min=min max=max steps text /> }
    };
    let format_count = |value: f64| format_count(value.round() as u64);
    view! {
        <section class="stack" hidden=move || !matches!(align.source.get(), SceneSource::Perturbed(..))>
            <h2>"Spoil the copy"</h2>
            <div class="pairs">
                {render_slider("Points", [100.0, 4000.0], 39, format_count, |perturbation| perturbation.point_count as f64, |perturbation, value| perturbation.point_count = value.round() as usize)}
                {render_slider("Noise", [0.0, 0.1], 20, |noise| format!("{noise:.3}"), |perturbation| perturbation.noise_sigma, |perturbation, value| perturbation.noise_sigma = value)}
                {render_slider("Angle", [0.0, 180.0], 36, |angle| format!("{angle:.0}°"), |perturbation| perturbation.rotation_degrees, |perturbation, value| perturbation.rotation_degrees = value)}
                {render_slider("Outliers", [0.0, 600.0], 24, format_count, |perturbation| perturbation.outlier_count as f64, |perturbation, value| perturbation.outlier_count = value.round() as usize)}
                {render_slider("Missing", [0.0, 0.7], 14, |fraction| format!("{:.0}%", 100.0 * fraction), |perturbation| perturbation.missing_fraction, |perturbation, value| perturbation.missing_fraction = value)}
            </div>
        </section>
    }
}

#[component]
pub fn MapTrainingSummary() -> impl IntoView {
    let (align, export_runner) = (AlignState::get(), JobRunner::new());
    let chart_svg = move || {
        let values = align.training_errors.get();
        let levels: Vec<_> = (0..values.len()).map(|map_index| map_index as f64).collect();
        let series = vec![RegistrationMethod::Do.make_series(values)];
        Chart {
            x_title: "Maps applied",
            y_title: "Training error",
            scale: AxisScale::Logarithmic,
            levels: &levels,
            series,
        }
        .to_svg()
    };
    let summary = move || {
        let model = align.model.get()?;
        Some(format!(
            "{} maps, ready in {:.1} s. Each moves a scene a step closer.",
            model.summary.training_errors.len().saturating_sub(1),
            model.preparation_seconds
        ))
    };
    let download_maps = move |_| {
        let Some(model) = align.model.get() else { return };
        export_runner.start(async move |job| {
            let bytes = job.stage("Writing the maps", WriteMaps(model.aligner.clone())).await?;
            download_bytes(
                &format!(
                    "{}.maps.json",
                    strip_extension(&model.source.name()).trim_end_matches(".maps")
                ),
                &bytes,
            );
            Ok(())
        });
    };
    view! {
        <section class="stack">
            <h2>"What was learned"</h2>
            <p class="note">{summary}</p>
            <div class="align-chart" inner_html=chart_svg />
            <div class="row">
                <button disabled=move || align.model.with(Option::is_none) on:click=download_maps>"Download maps"</button>
                <p class="note grow">"Open them as a model to skip training."</p>
            </div>
            <JobStatus runner=export_runner />
        </section>
    }
}
