//! The alignment's result in the Find tab, and its export as PLY or as a matrix.

use super::replay::ReplayControls;
use super::state::{AlignState, AlignedScene, format_milliseconds};
use crate::browser::{self, download_bytes, run_after_delay};
use crate::ui::job_runner::JobRunner;
use crate::ui::widgets::{JobStatus, PropertyList, capitalize, format_percent};
use leptos::prelude::*;
use leptos::task::spawn_local;
use surflet::register::motion::{format_matrix, to_matrix_rows};
use surflet::runtime::{Pool, strip_extension};
use surflet::workflows::align::{OpenScene, PoseAccuracy, WriteAlignedScene};

/// How long the copy button shows its confirmation.
const COPY_CONFIRMATION_SECONDS: f64 = 1.5;

#[component]
pub fn AlignmentReport() -> impl IntoView {
    let (align, export_runner, is_copied) =
        (AlignState::get(), JobRunner::new(), RwSignal::new(false));
    let get_result = move || align.scene.get().map(|scene| scene.result.clone());
    let copy_matrix = move |_| {
        let Some(text) = get_result().map(|result| format_matrix(&result.scene_from_model)) else {
            return;
        };
        spawn_local(async move {
            if browser::copy_to_clipboard(&text).await {
                is_copied.try_set(true);
                run_after_delay(COPY_CONFIRMATION_SECONDS, move || _ = is_copied.try_set(false));
            } else {
                download_bytes("scene-from-model.txt", text.as_bytes());
            }
        });
    };
    let download_ply = move |_| {
        let Some((scene, result)) = align.scene.get().zip(get_result()) else { return };
        let open_task =
            OpenScene { aligner: scene.input.aligner.clone(), source: scene.source.clone() };
        export_runner.start(async move |job| {
            let bytes = job
                .stage(
                    "Writing the scene",
                    WriteAlignedScene {
                        scene: open_task,
                        scene_from_model: result.scene_from_model,
                    },
                )
                .await?;
            download_bytes(&format!("{}-aligned.ply", strip_extension(&scene.get_name())), &bytes);
            Ok(())
        });
    };
    let subtitle = move || {
        align
            .scene
            .get()
            .map(|scene| format!("{} in {}", scene.model.source.name(), scene.get_name()))
    };
    view! {
        <section class="stack" hidden=move || align.scene.with(Option::is_none)>
            <div role="status">
                <h1 data-testid="verdict">{move || get_result().map(|result| capitalize(result.alignment.status.title()))}</h1>
                <p class="note">{subtitle}</p>
            </div>
            {move || align.scene.get().map(|scene| view! { <PropertyList rows=build_summary_rows(align, &scene) /> })}
            <super::deviation::DeviationStatistics />
            <ReplayControls replay=align.replay />
            <div class="row">
                <button class="primary" title="The scene, moved onto the model, with each point’s deviation" on:click=download_ply>"Download PLY"</button>
                <button on:click=copy_matrix>{move || if is_copied.get() { "Copied" } else { "Copy matrix" }}</button>
            </div>
            <JobStatus runner=export_runner />
            <details>
                <summary>"Matrix: scene from model"</summary>
                <table data-testid="matrix"><tbody>{move || get_result().map(|result| to_matrix_rows(&result.scene_from_model).map(render_matrix_row))}</tbody></table>
            </details>
        </section>
    }
}

fn render_matrix_row(entries: [f64; 4]) -> impl IntoView {
    view! { <tr>{entries.map(|entry| view! { <td class="number">{format!("{entry:.4}")}</td> })}</tr> }
}

/// Omits the fit metrics if the model was not found, since those of a rejected pose are misleading.
fn build_summary_rows(align: AlignState, scene: &AlignedScene) -> Vec<(String, String)> {
    let (result, metrics) = (&scene.result, scene.result.alignment.metrics);
    let fit_rows = [
        ("overlap", format!("{:.0}% of the model is seen", 100.0 * metrics.overlap)),
        (
            "explained",
            format!("{} of the scene's points", format_percent(metrics.inlier_fraction.into())),
        ),
        ("rms distance", align.format_length(result.rms, 2)),
    ];
    let rows = [
        result.accuracy.map(|mark| ("off the true pose", format_pose_error(mark))),
        Some(("search time", format_milliseconds(result.seconds))),
    ];
    fit_rows
        .into_iter()
        .filter(|_| scene.has_match())
        .chain(rows.into_iter().flatten())
        .map(|(name, value)| (name.into(), value))
        .collect()
}

fn format_pose_error(PoseAccuracy { is_correct: is_right, error }: PoseAccuracy) -> String {
    match is_right && error >= surflet::register::RegistrationTarget::SUCCESS_TOLERANCE {
        true => "by a symmetry".into(),
        false => format!("{} of its length", format_percent(error)),
    }
}
