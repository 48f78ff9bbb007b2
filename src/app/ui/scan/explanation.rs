//! Explains the prediction at the clicked point: its patch, its features and the six margins.

use super::ScanState;
use crate::ui::get_or_init_context;
use crate::ui::job_runner::{JobRunner, RoutePhase};
use crate::ui::widgets::{JobStatus, MarginChart, PropertyList};
use leptos::prelude::*;
use surflet::classify::features::SCALE_FREE_COLUMNS;
use surflet::runtime::Pool;
use surflet::workflows::scan::Explanation;

#[derive(Clone, Copy)]
pub struct ExplanationState {
    runner: JobRunner,
    pub explanation: RwSignal<Option<Explanation>>,
}

impl ExplanationState {
    pub fn get() -> Self {
        let scan = ScanState::get();
        get_or_init_context(|| {
            let state = Self { runner: JobRunner::new(), explanation: RwSignal::new(None) };
            Effect::new(move |_| {
                state.runner.cancel();
                state.explanation.set(None);
                let task = scan.analysis.get()?.create_explanation_task(
                    scan.scene.get()?.to_file_coordinates(scan.picked_position.get()?),
                );
                state.runner.start(async move |job| {
                    job.run(task).await.map(|explanation| state.explanation.set(explanation))
                });
                Some(())
            });
            state
        })
    }
}

#[component]
pub fn ExplanationCard() -> impl IntoView {
    let (scan, state) = (ScanState::get(), ExplanationState::get());
    let render_body = move || {
        match state.explanation.get() {
        Some(explanation) => render_explanation(scan, explanation).into_any(),
        None if RoutePhase::from_runners(&[state.runner], false) != RoutePhase::Idle => view! { <JobStatus runner=state.runner hidden=true /> }.into_any(),
        None => view! { <p class="note">"No patch reaches this point, so the SVM has no verdict on it."</p> }.into_any(),
    }
    };
    view! { <Show when=move || scan.picked_position.get().is_some()><hr /><h3>"Why: the SVM’s verdict here"</h3>{render_body}</Show> }
}

fn render_explanation(
    scan: ScanState,
    Explanation {
        preview_indices: patch,
        radius,
        noise,
        feature_config,
        features: feature_values,
        scores,
        class,
    }: Explanation,
) -> impl IntoView {
    let prediction_text = class
        .map_or("No machine claims it, so the verdict is unknown.".into(), |primitive_type| {
            format!("The largest margin is the {}’s.", primitive_type.get_name())
        });
    let patch_text = format!(
        "Its patch, in white, has {} points within {}; the noise is {}. {prediction_text}",
        patch.len(),
        scan.format_length(radius, 2),
        scan.format_length(noise, 2)
    );
    let face_type = scan.get_selected_faces().first().map(|face| face.shape.get_primitive_type());
    let override_text =
        face_type.filter(|&primitive_type| class != Some(primitive_type)).map(|primitive_type| {
            format!(
                "The whole face says more than one patch can, and it fits as a {}.",
                primitive_type.get_name()
            )
        });
    let features_view = if feature_config.is_scale_free() {
        let rows = SCALE_FREE_COLUMNS
            .iter()
            .zip(&feature_values)
            .map(|(name, value)| (name.to_string(), format!("{value:+.2}")))
            .collect();
        view! { <p class="note">"In standard deviations from the mean training patch."</p><PropertyList rows /> }.into_any()
    } else {
        let max_magnitude = feature_values
            .iter()
            .fold(f32::MIN_POSITIVE, |max_magnitude, value| max_magnitude.max(value.abs()));
        let bar_path: String = feature_values
            .iter()
            .enumerate()
            .map(|(bin, value)| format!("M{bin}.5 40v{}", -40.0 * value.abs() / max_magnitude))
            .collect();
        view! {
            <svg role="img" aria-label=feature_config.to_string() viewBox=format!("0 0 {} 40", feature_values.len()) preserveAspectRatio="none" width="100%" height="64">
                <path d=bar_path stroke="currentColor" />
            </svg>
        }
        .into_any()
    };
    view! {
        <p class="note">{patch_text}" "{override_text}</p>
        <MarginChart scores=scores class palette=scan.display.palette />
        <details><summary>{format!("The {} features", feature_values.len())}</summary>{features_view}</details>
    }
}
