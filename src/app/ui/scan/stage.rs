//! The Scan route's 3D view: its layers, and its click and key handlers.

use std::sync::Arc;

use super::colors::{NEUTRAL_COLOR, apply_visibility, compute_point_colors};
use super::display::ViewMode;
use super::scene::ScanScene;
use super::state::ScanState;
use super::{crop, explanation};
use crate::ui::job_runner::{JobRunner, create_computed_signal};
use crate::ui::widgets::{ColorScale, JobStatus, SegmentedControl, Viewer};
use crate::view::{Layer, Pick};
use leptos::ev;
use leptos::prelude::*;
use surflet::geometry::{Point, PrimitiveType, to_f32};
use surflet::measure::FaceMesh;
use surflet::runtime::Pool;
use surflet::util::undo_stack::HistoryDirection;
use web_sys::{HtmlElement, KeyboardEvent};

const KEY_BINDINGS: &[(&str, &str)] = &[
    ("Add to the selection", "Shift-click"),
    ("Show one class", "1 to 7"),
    ("Cancel, or deselect", "Esc"),
    ("Undo, redo", "Ctrl+Z, Ctrl+Shift+Z"),
];
/// Without a GPU, drawing competes with the workers for CPU time.
const MAX_POINTS_WHILE_BUSY: usize = 130_000;
const MAX_POINTS_OVER_SURFACES: usize = 25_000;
/// The width of the points that stand in for a large mesh, relative to its radius.
const PROXY_POINT_SCALE: f32 = 0.01;
const WHITE: [u8; 3] = [255; 3];
/// Marker widths, as multiples of the point width.
const PATCH_MARKER_SCALE: f32 = 0.8;
const CLICK_MARKER_SCALE: f32 = 2.5;
/// Draws markers in front of the points that they mark. In view units.
const MARKER_DEPTH_OFFSET: f32 = 0.03;

#[component]
pub fn ScanViewer() -> impl IntoView {
    let (scan, display) = (ScanState::get(), ScanState::get().display);
    let listener = window_event_listener(ev::keydown, move |event| handle_key_down(scan, &event));
    on_cleanup(move || listener.remove());

    let colors = Memo::new_with_compare(
        move |_| scan.scene.get().map(|scene| Arc::new(compute_point_colors(scan, &scene))),
        |_, _| true,
    );
    // Until its faces are known, a mesh is drawn as the points that are being classified.
    let mesh_layer = Memo::new_with_compare(
        move |_| {
            let scene = scan.scene.get().filter(|_| scan.segmentation.with(Option::is_some))?;
            let mesh = scene.mesh.as_ref()?;
            Some(mesh.build_layer(&colors.get()?, PROXY_POINT_SCALE * scene.framing.radius as f32))
        },
        |_, _| true,
    );
    let ((surface_layer, meshing_runner), explanation_state) =
        (create_surface_layer(scan), explanation::ExplanationState::get());
    let layers = Signal::derive(move || {
        let Some((scene, colors)) = scan.scene.get().zip(colors.get()) else { return Vec::new() };
        let width = estimate_point_width(&scene) * display.log2_point_scale.get().exp2() as f32;
        let surface_layer = surface_layer.get();
        let (point_size, max_point_count) =
            match (&surface_layer, scan.segmentation.with(Option::is_some)) {
                (Some(_), _) => (0.0, MAX_POINTS_OVER_SURFACES),
                (None, is_done) => {
                    (width, if is_done { usize::MAX } else { MAX_POINTS_WHILE_BUSY })
                }
            };
        let mut layers = vec![match mesh_layer.get() {
            // Under the fitted surfaces it is invisible, and can still be picked.
            Some(layer) => layer.with_opacity(if surface_layer.is_some() { 0.0 } else { 1.0 }),
            None => Layer::from_points(scene.points.clone(), point_size, NEUTRAL_COLOR)
                .with_vertex_colors(colors)
                .with_subsampling(max_point_count),
        }];
        layers.extend(surface_layer);
        let build_marker_layer = |points: Vec<Point>, relative_size: f32| {
            Layer::from_points(Arc::new(points), relative_size * width.max(0.008), WHITE)
                .with_depth_offset(MARKER_DEPTH_OFFSET)
        };
        layers.extend(explanation_state.explanation.get().map(|explanation| {
            build_marker_layer(
                explanation
                    .preview_indices
                    .iter()
                    .filter_map(|&index| scene.points.get(index as usize).copied())
                    .collect(),
                PATCH_MARKER_SCALE,
            )
        }));
        layers.extend(
            scan.picked_position
                .get()
                .map(|position| build_marker_layer(vec![to_f32(position)], CLICK_MARKER_SCALE)),
        );
        layers.extend(scan.editing.cut_points.get().map(|endpoints| {
            build_marker_layer(endpoints.into_iter().map(to_f32).collect(), CLICK_MARKER_SCALE)
        }));
        layers.extend(crop::build_outline_layer(scan, &scene));
        layers
    });
    let modes = Signal::derive(move || {
        let base_modes = [
            (ViewMode::Classes, "Classes"),
            (ViewMode::Faces, "Faces"),
            (ViewMode::Predictions, "Verdicts"),
            (ViewMode::Deviation, "Deviation"),
            (ViewMode::Surfaces, "Surfaces"),
        ];
        let has_file_colors = scan.scene.get().is_some_and(|scene| !scene.file_colors.is_empty());
        base_modes
            .into_iter()
            .chain(has_file_colors.then_some((ViewMode::FileColors, "File colours")))
            .collect()
    });
    view! {
        <Viewer
            label="The scan in 3D. The table of faces holds the same results."
            layers
            framing=Signal::derive(move || scan.scene.get().map(|scene| scene.framing))
            on_pick=move |pick| handle_click(scan, pick)
            lighting=Signal::derive(move || !display.is_unlit.get())
            busy=Signal::derive(move || scan.segmentation.with(Option::is_none))
            keys=KEY_BINDINGS
        >
            <div class="over-top"><SegmentedControl label="View" options=modes value=display.mode /></div>
            <div class="over-bottom stack"><JobStatus runner=meshing_runner hidden=true />{move || render_caption(scan)}</div>
        </Viewer>
    }
}

/// Estimates the point spacing, assuming that the points cover a part of typical proportions.
fn estimate_point_width(scene: &ScanScene) -> f32 {
    (6.0 * scene.framing.radius / 1.5 / (scene.points.len().max(2000) as f64).sqrt()) as f32
}

fn render_caption(scan: ScanState) -> AnyView {
    let is_mesh = scan.scene.get().is_some_and(|scene| scene.mesh.is_some());
    let text = match (scan.display.mode.get(), scan.segmentation.get()) {
        (_, None) => "",
        _ if scan.editing.cut_points.with(Option::is_some) => {
            "Click two points to cut along the line between them."
        }
        (ViewMode::Deviation, Some(segmentation)) => {
            let range = scan.format_length(segmentation.compute_deviation_range(), 2);
            return view! {
                <p class="note">"From each point’s own face, so a dent may be a face too. "<a href="#/align">"Compare with CAD"</a></p>
                <ColorScale range is_signed=true />
            }
            .into_any();
        }
        (ViewMode::Predictions, _) => "What the SVM says of each patch, before any fitting.",
        (ViewMode::Surfaces, _) if is_mesh => "The fitted surfaces alone.",
        (ViewMode::Surfaces, _) => "The fitted surfaces, with a sprinkling of the points.",
        _ if is_mesh => "Drag to turn. Click a face to measure it.",
        _ => "Drag to turn. Click a point to see its face, and why.",
    };
    view! { <p class="note">{text}</p> }.into_any()
}

/// Returns the layer of fitted surfaces, which is `None` in other view modes, and its runner.
fn create_surface_layer(scan: ScanState) -> (Memo<Option<Layer>>, JobRunner) {
    let is_surface_mode = Memo::new(move |_| scan.display.mode.get() == ViewMode::Surfaces);
    let get_inputs = move || {
        Some((
            is_surface_mode.get().then(|| scan.scene.get())??,
            scan.analysis.get()?.create_tessellation_task(&*scan.segmentation.get()?),
        ))
    };
    let (meshes, meshing_runner) =
        create_computed_signal(get_inputs, async |job, (scene, task)| {
            let meshes = job.run(task).await?;
            let vertices = meshes.iter().flat_map(|mesh| {
                mesh.triangles.iter().flatten().map(|&index| mesh.vertices[index as usize])
            });
            let vertices =
                Arc::new(vertices.map(|vertex| scene.to_view_coordinates(vertex.into())).collect());
            Ok((meshes, vertices))
        });
    let build_layer = move |(meshes, vertices): &(Vec<FaceMesh>, Arc<Vec<Point>>)| {
        let (palette, isolated_class, selection) =
            (scan.display.palette.get(), scan.display.isolated_class.get(), scan.selection.get());
        let colors = meshes.iter().flat_map(|mesh| {
            let is_dimmed = !selection.is_empty() && !selection.contains(&mesh.face_id);
            let color = apply_visibility(
                palette.get_class_color(Some(mesh.kind)),
                isolated_class.is_some_and(|shown_class| shown_class != Some(mesh.kind)),
                is_dimmed,
            );
            std::iter::repeat_n(color, 3 * mesh.triangles.len())
        });
        Layer::from_triangles(vertices.clone(), NEUTRAL_COLOR)
            .with_vertex_colors(Arc::new(colors.collect()))
    };
    (
        Memo::new_with_compare(
            move |_| meshes.with(|meshes| meshes.as_ref().map(build_layer)),
            |_, _| true,
        ),
        meshing_runner,
    )
}

fn handle_click(scan: ScanState, pick: Option<Pick>) {
    let Some(segmentation) = scan.segmentation.get_untracked() else { return };
    match pick {
        Some(pick) if scan.editing.cut_points.with_untracked(Option::is_some) => {
            scan.add_cut_point(pick)
        }
        Some(Pick { index, position, is_additive, .. }) => {
            let scene = scan.scene.get_untracked();
            let index = scene
                .and_then(|scene| Some(scene.mesh.as_ref()?.get_label_index(index)))
                .unwrap_or(index);
            let face_id = segmentation.preview.faces[index];
            if segmentation.faces.iter().any(|face| face.id == face_id) {
                scan.select_face(face_id, is_additive);
            } else if !is_additive {
                scan.clear_selection();
            }
            scan.picked_position.set((!is_additive).then_some(position));
        }
        None => scan.clear_selection(),
    }
}

fn handle_key_down(scan: ScanState, event: &KeyboardEvent) {
    let target: HtmlElement = event_target(event);
    let (key, has_command_modifier) =
        (event.key().to_lowercase(), event.ctrl_key() || event.meta_key());
    match key.as_str() {
        _ if target.get_attribute("type").is_some_and(|input_type| input_type == "text") => {}
        "z" | "y" if has_command_modifier => {
            // Prevents the browser from also undoing the last text input.
            event.prevent_default();
            scan.step_history(if key == "z" && !event.shift_key() {
                HistoryDirection::Undo
            } else {
                HistoryDirection::Redo
            });
        }
        "escape" if scan.read_runner.is_busy() => scan.read_runner.cancel(),
        "escape" if scan.analysis_runner.is_busy() => scan.analysis_runner.cancel(),
        "escape" => scan.clear_selection(),
        digit if target.tag_name() == "CANVAS" && !has_command_modifier => {
            let class = digit
                .parse::<usize>()
                .ok()
                .and_then(|number| PrimitiveType::iterate_classes().nth(number.checked_sub(1)?));
            class.into_iter().for_each(|class| scan.display.toggle_isolated(class));
        }
        _ => {}
    }
}
