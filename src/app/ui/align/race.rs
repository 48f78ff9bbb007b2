//! The Race tab: runs every method from one initial pose, which the user can drag.

use std::sync::Arc;

use super::replay::{PoseReplay, ReplayControls};
use super::state::{AlignState, AlignedScene, format_milliseconds};
use super::style::{create_model_layer, render_method_label};
use crate::browser::consume_arrow_key;
use crate::ui::get_or_init_context;
use crate::ui::job_runner::JobRunner;
use crate::ui::widgets::{JobStatus, SegmentedControl, format_percent};
use crate::view::{Canvas, Layer};
use leptos::prelude::*;
use surflet::geometry::{Point, Pose, Vec3, sample_evenly};
use surflet::register::RegistrationMethod;
use surflet::register::motion::Rotation;
use surflet::runtime::Pool;
use surflet::workflows::align::{AlignScene, AlignmentResult, PoseAccuracy};
use web_sys::{Element, KeyboardEvent, PointerEvent};

/// Maximum number of model points that are drawn for each method.
const MAX_POINTS_PER_METHOD: usize = 2500;
/// An initial translation of this length, in normalized units, puts the model out of view.
const MAX_VISIBLE_TRANSLATION: f64 = 8.0;
const DRAG_RADIANS_PER_PIXEL: f64 = 0.008;
/// The drag distance that one arrow key press is equivalent to.
const ARROW_KEY_PIXELS: f64 = 20.0;

#[derive(Clone, Copy)]
pub struct RaceState {
    pub runner: JobRunner,
    pub results: RwSignal<Vec<AlignmentResult>>,
    start_pose: RwSignal<Pose>,
    /// The last pointer position, in CSS pixels, during a drag of `start_pose`.
    drag_position: RwSignal<Option<[f64; 2]>>,
    hidden_methods: RwSignal<Vec<RegistrationMethod>>,
    replay: PoseReplay,
    /// A different subsample of the model for each method, so that coincident poses all stay
    /// visible.
    model_subsamples: StoredValue<Vec<Arc<Vec<Point>>>>,
}

impl RaceState {
    pub fn get() -> Self {
        get_or_init_context(|| Self {
            runner: JobRunner::new(),
            results: RwSignal::default(),
            start_pose: RwSignal::default(),
            drag_position: RwSignal::default(),
            hidden_methods: RwSignal::default(),
            replay: PoseReplay::new(),
            model_subsamples: StoredValue::default(),
        })
    }

    /// Reruns the methods from `scene.initial_pose`, or from the identity if that pose is out of
    /// view.
    fn reset(self, scene: &AlignedScene) {
        let create_subsample = |offset: usize| {
            Arc::new(
                sample_evenly(
                    scene.model.points.get(offset..).unwrap_or_default(),
                    MAX_POINTS_PER_METHOD,
                )
                .collect(),
            )
        };
        self.model_subsamples.set_value(
            (0..scene.model.summary.list_sweep_methods().len()).map(create_subsample).collect(),
        );
        self.start_pose.set(
            Some(scene.initial_pose)
                .filter(|pose| pose.translation.vector.norm() < MAX_VISIBLE_TRANSLATION)
                .unwrap_or_default(),
        );
        self.run_methods();
    }

    fn run_methods(self) {
        let align = AlignState::get();
        self.runner.request_latest(async move |job| {
            let (Some(scene), start) =
                (align.scene.get_untracked(), Some(self.start_pose.get_untracked()))
            else {
                return Ok(());
            };
            let create_task =
                |method| AlignScene { input: scene.input.clone(), method, initial_pose: start };
            let results = job
                .all(
                    "Racing",
                    scene.model.summary.list_sweep_methods().into_iter().map(create_task),
                )
                .await?;
            self.replay.seek_to_end(
                results.iter().map(|result| result.alignment.path.len() - 1).max().unwrap_or(0),
            );
            self.results.set(results);
            self.replay.autoplay();
            Ok(())
        });
    }

    pub fn build_layers(self, scene: &AlignedScene) -> Vec<Layer> {
        const START_POSE_COLOR: [u8; 3] = [0xF4, 0xF4, 0xF0];
        if self.drag_position.with(Option::is_some) || self.runner.is_busy() {
            return vec![create_model_layer(
                scene.model.points.clone(),
                0.013,
                START_POSE_COLOR,
                &self.start_pose.get(),
            )];
        }
        let (results, hidden_methods) = (self.results.get(), self.hidden_methods.get());
        let visible = results
            .iter()
            .zip(self.model_subsamples.get_value())
            .filter(|(result, _)| !hidden_methods.contains(&result.method));
        visible
            .map(|(result, points)| {
                create_model_layer(
                    points,
                    0.02,
                    result.method.color(),
                    &self.replay.get_pose(&result.alignment.path),
                )
            })
            .collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum DragMode {
    Rotate,
    Translate,
    Orbit,
}

/// An overlay on the 3D view in which drags and arrow keys rotate or translate the initial pose.
#[component]
pub fn StartPoseOverlay(canvas: RwSignal<Option<Canvas>, LocalStorage>) -> impl IntoView {
    let (race, drag_mode) = (RaceState::get(), RwSignal::new(DragMode::Rotate));
    let move_start_pose = move |[right, down]: [f64; 2]| {
        let Some(camera) = canvas.get_untracked().map(|canvas| canvas.camera()) else { return };
        let to_scene_frame = |view_vector: Vec3| {
            camera.view_matrix().cast::<f64>().fixed_view::<3, 3>(0, 0).transpose() * view_vector
        };
        let mut scene_from_model = race.start_pose.get_untracked().inverse();
        match drag_mode.get_untracked() {
            DragMode::Translate => {
                scene_from_model.translation.vector +=
                    to_scene_frame(Vec3::new(right, -down, 0.0)) * camera.pixel_size()
            }
            _ => {
                scene_from_model.rotation = Rotation::from_scaled_axis(
                    to_scene_frame(Vec3::new(down, right, 0.0)) * DRAG_RADIANS_PER_PIXEL,
                ) * scene_from_model.rotation
            }
        }
        race.start_pose.set(scene_from_model.inverse());
    };
    let get_pointer_position =
        |event: &PointerEvent| [event.client_x(), event.client_y()].map(f64::from);
    let on_pointer_down = move |event: PointerEvent| {
        _ = event_target::<Element>(&event).set_pointer_capture(event.pointer_id());
        race.drag_position.set(Some(get_pointer_position(&event)));
    };
    let on_pointer_move = move |event: PointerEvent| {
        if let (Some(previous), current) = (race.drag_position.get(), get_pointer_position(&event))
        {
            race.drag_position.set(Some(current));
            move_start_pose([current[0] - previous[0], current[1] - previous[1]]);
        }
    };
    let on_drag_end = move |_| {
        race.drag_position.set(None);
        race.run_methods();
    };
    let on_key_down = move |event: KeyboardEvent| {
        if let Some([right, up]) = consume_arrow_key(&event) {
            move_start_pose([ARROW_KEY_PIXELS * right, -ARROW_KEY_PIXELS * up]);
            race.run_methods();
        }
    };
    let options = vec![
        (DragMode::Rotate, "Turn start"),
        (DragMode::Translate, "Slide start"),
        (DragMode::Orbit, "Move view"),
    ];
    view! {
        <div
            class="align-grip"
            hidden=move || drag_mode.get() == DragMode::Orbit
            tabindex="0"
            role="application"
            aria-label="The starting pose. Drag it, or use the arrow keys."
            on:pointerdown=on_pointer_down
            on:pointermove=on_pointer_move
            on:lostpointercapture=on_drag_end
            on:keydown=on_key_down
        />
        <div class="over-top"><SegmentedControl label="What a drag does" options value=drag_mode /></div>
    }
}

#[component]
pub fn RaceResults() -> impl IntoView {
    let (align, race) = (AlignState::get(), RaceState::get());
    Effect::new(move |_| align.scene.get().map(|scene| untrack(|| race.reset(&scene))));
    let render_row = move |AlignmentResult {
                               method, alignment, seconds, accuracy: mark, ..
                           }: AlignmentResult| {
        let toggle_visibility = move |event| {
            race.hidden_methods.update(|hidden_methods| match event_target_checked(&event) {
                true => hidden_methods.retain(|other| *other != method),
                false => hidden_methods.push(method),
            })
        };
        let pose_text = match mark {
            Some(PoseAccuracy { is_correct: true, .. }) => "right".into(),
            Some(PoseAccuracy { error, .. }) => format!("{} off", format_percent(error)),
            None => alignment.status.title().into(),
        };
        view! {
            <tr>
                <td><label class="check"><input type="checkbox" prop:checked=move || !race.hidden_methods.get().contains(&method) on:change=toggle_visibility />{render_method_label(method)}</label></td>
                <td>{pose_text}</td>
                <td class="number">{alignment.path.len() - 1}</td>
                <td class="number">{format_milliseconds(seconds)}</td>
            </tr>
        }
    };
    view! {
        <section class="stack">
            <h1>"One start, every method"</h1>
            <p class="note">"Drag the model to a new start and let go. Five methods walk downhill from there; the search tries starts of its own."</p>
            <table class="align-standings">
                <thead><tr><th>"Method"</th><th>"Pose"</th><th class="number">"Steps"</th><th class="number">"Time"</th></tr></thead>
                <tbody>{move || race.results.get().into_iter().map(render_row).collect_view()}</tbody>
            </table>
            <ReplayControls replay=race.replay />
            <JobStatus runner=race.runner hidden=true />
        </section>
    }
}
