//! The paper's Figure 4: the selected run's feature space in three dimensions.

use std::sync::Arc;

use super::state::TrainState;
use crate::ui::job_runner::create_computed_signal;
use crate::ui::widgets::{ClassLabel, JobStatus, Viewer, format_percent};
use crate::view::{Framing, Layer, to_opaque_rgba};
use leptos::prelude::*;
use surflet::geometry::{PrimitiveType, Vec3};
use surflet::runtime::Pool;
use surflet::util::palette::Palette;
use surflet::workflows::train::DrawFeatureSpace;

#[component]
pub fn FeatureSpaceView() -> impl IntoView {
    let (train, boundary_visibility) =
        (TrainState::get(), RwSignal::new([false, true, false, true, false, true]));
    let create_task = move || {
        train.selected_run.get().map(|run| DrawFeatureSpace(run.result.feature_set.clone()))
    };
    let (space, runner) = create_computed_signal(create_task, async |job, task| {
        let space = job.stage("Retraining in three dimensions", task).await?;
        let colors = space.labels.iter().map(|&code| {
            to_opaque_rgba(PrimitiveType::from_code(code).map_or([0x8A; 3], |primitive_type| {
                Palette::ColorblindSafe.get_class_color(Some(primitive_type))
            }))
        });
        let points = Layer::from_points(Arc::new(space.points), 0.06, [0; 3])
            .with_vertex_colors(Arc::new(colors.collect()));
        let boundaries = space.boundaries.into_iter().zip(PrimitiveType::ALL);
        let boundaries = boundaries.map(|(boundary, primitive_type)| {
            Layer::from_triangles(
                Arc::new(boundary.0),
                Palette::ColorblindSafe.get_class_color(Some(primitive_type)),
            )
            .with_opacity(0.22)
        });
        let caption = format!(
            "The three axes hold {} of the variance. These machines were retrained on them alone and get {} of the points right; they are not the classifier in use.",
            format_percent(space.variance_fraction),
            format_percent(space.training_accuracy)
        );
        Ok((points, boundaries.collect::<Vec<_>>(), caption))
    });
    let layers = Signal::derive(move || {
        let Some((points, boundaries, _)) = space.get() else { return Vec::new() };
        [points]
            .into_iter()
            .chain(
                boundaries
                    .into_iter()
                    .zip(boundary_visibility.get())
                    .filter(|(_, is_visible)| *is_visible)
                    .map(|(layer, _)| layer),
            )
            .collect()
    });
    let render_toggle = move |primitive_type: PrimitiveType| {
        let toggle_boundary = move |_| {
            boundary_visibility
                .update(|boundary_visibility| boundary_visibility[primitive_type as usize] ^= true)
        };
        view! { <button aria-pressed=move || boundary_visibility.get()[primitive_type as usize].to_string() on:click=toggle_boundary><ClassLabel class=Some(primitive_type) /></button> }
    };
    let caption = move || match space.get() {
        Some((.., caption)) => caption,
        None if runner.is_busy() => "Retraining in three dimensions…".into(),
        None => {
            "Train a model first. Its patches then appear here, with each class’s boundary.".into()
        }
    };
    view! {
        <Viewer label="Feature space in three dimensions" layers framing=Signal::stored(Some(Framing::from_sphere(Vec3::zeros(), 3.6))) lighting=false>
            <div class="over-top">
                <div class="segments" role="group" aria-label="Boundaries shown">{PrimitiveType::ALL.map(render_toggle)}</div>
                <JobStatus runner=runner hidden=true />
            </div>
            <div class="over-bottom"><p class="note" role="status">{caption}</p></div>
        </Viewer>
    }
}
