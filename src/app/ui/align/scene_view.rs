//! The 3D view of Find and Race. The scene is fixed, and the model is drawn at its estimated pose.

use std::sync::Arc;

use super::deviation::{DeviationLegend, DeviationState};
use super::race::{RaceState, StartPoseOverlay};
use super::state::{AlignState, AlignTab, AlignedScene};
use super::style::{SCENE_COLOR, UNMATCHED_COLOR, create_model_layer};
use crate::ui::widgets::{SegmentedControl, Viewer};
use crate::view::{Framing, Layer, Pick};
use leptos::prelude::*;
use surflet::geometry::Vec3;
use surflet::register::RegistrationMethod;
use surflet::workflows::align::SceneSource;

#[component]
pub fn SceneView() -> impl IntoView {
    let (align, race) = (AlignState::get(), RaceState::get());
    let (deviation_state, canvas) = (DeviationState::get(), RwSignal::new_local(None));
    let is_race = move || align.tab.get() == AlignTab::Race;
    let colors = Memo::new_with_compare(move |_| deviation_state.compute_colors(), |_, _| true);
    let layers = Signal::derive(move || {
        let Some(scene) = align.scene.get() else { return Vec::new() };
        let points =
            Layer::from_points(scene.points.clone(), compute_point_width(&scene), SCENE_COLOR);
        if is_race() {
            return [points].into_iter().chain(race.build_layers(&scene)).collect();
        }
        let alignment = &scene.result.alignment;
        let color = if alignment.status.is_found() {
            RegistrationMethod::DoSearch.color()
        } else {
            UNMATCHED_COLOR
        };
        let model = create_model_layer(
            scene.model.points.clone(),
            0.016,
            color,
            &align.replay.get_pose(&alignment.path),
        );
        match colors.get().filter(|colors| colors.len() == scene.points.len()) {
            Some(colors) if align.replay.is_at_end() => {
                let picked_point =
                    deviation_state.picked_index.get().and_then(|index| scene.points.get(index));
                let create_marker_layer = |&point| {
                    Layer::from_points(Arc::new(vec![point]), 0.05, [0x20, 0xE0, 0x90])
                        .with_depth_offset(0.05)
                };
                [points.with_vertex_colors(colors)]
                    .into_iter()
                    .chain(picked_point.map(create_marker_layer))
                    .collect()
            }
            _ => vec![points.with_depth_offset(0.01), model],
        }
    });
    let framing = Signal::derive(move || align.scene.get().map(|scene| compute_framing(&scene)));
    let get_diagnostic = move || align.scene.get()?.result.diagnostic();
    let on_pick =
        move |pick: Option<Pick>| deviation_state.picked_index.set(pick.map(|pick| pick.index));
    view! {
        <Viewer label="The model in the scene, in 3D. The panel gives the same result in words." layers framing canvas on_pick>
            <Show when=is_race fallback=move || view! {
                <div class="over-top"><SegmentedControl label="Show" options=vec![(false, "Overlay"), (true, "Deviation")] value=deviation_state.is_enabled /></div>
                <div class="over-bottom stack"><DeviationLegend /> {move || get_diagnostic().map(|diagnostic| view! { <p class="card align-remark">{diagnostic}</p> })}</div>
            }>
                <StartPoseOverlay canvas />
            </Show>
        </Viewer>
    }
}

/// Returns a smaller width if the model is densely scanned, so that small defects are visible.
fn compute_point_width(scene: &AlignedScene) -> f32 {
    let inlier_count = scene.points.len() as f32 * scene.result.alignment.metrics.inlier_fraction;
    if scene.points.len() < 6000 { 0.02 } else { (5.0 / inlier_count.sqrt()).clamp(0.016, 0.03) }
}

/// A perturbed copy is viewed upright and from the side, regardless of its rotation.
fn compute_framing(scene: &AlignedScene) -> Framing {
    match scene.source {
        SceneSource::Perturbed(..) => {
            let [up, towards] = [Vec3::z(), Vec3::new(0.2, -1.0, 0.3)]
                .map(|direction| scene.normalized_scene_from_model * direction);
            Framing { up, eye_direction: towards, ..Framing::from_sphere(Vec3::zeros(), 1.5) }
        }
        SceneSource::Table { .. } => Framing {
            eye_direction: [0.0, -1.0, 0.9].into(),
            ..Framing::from_sphere(Default::default(), 3.6)
        },
        SceneSource::File(_) => {
            let eye = scene.initial_pose.inverse().translation.vector
                - scene.model.summary.normalization.centre
                    / scene.model.summary.normalization.scale;
            Framing::from_points(&scene.points).with_sensor_viewpoint(eye, &scene.points)
        }
    }
}
