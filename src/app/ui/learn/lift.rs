//! The kernel trick in 3D: each point at the height of its decision value, on the decision surface.

use std::f32::consts::TAU;
use std::sync::Arc;

use super::state::LearnState;
use crate::ui::widgets::Viewer;
use crate::view::{Framing, Layer, to_opaque_rgba};
use leptos::prelude::*;
use surflet::geometry::{Point, Vec3};
use surflet::lessons::svm::{
    CLASS_COLORS, LessonFit, LessonSolution, PLANE_HALF_SIZE, POSITION_SCALE, PlanePosition,
};
use surflet::util::palette::{Rgb, blend_colors};

/// The largest distance of a point from the plane after scaling, in SVM input units.
const MAX_HEIGHT: f32 = 2.4;
const MESH_SPACING: usize = 200;
const WHITE: Rgb = [255; 3];

#[component]
pub fn Lift() -> impl IntoView {
    let learn = LearnState::get();
    let select_machine = move |solution: &LessonSolution| {
        let active_index =
            solution.classes.iter().position(|&class| class == learn.active_class.get());
        active_index.filter(|_| solution.classes.len() > 2).unwrap_or(0)
    };
    let layers = Signal::derive(move || {
        let fit = learn.fit.get();
        fit.solution
            .as_ref()
            .map(|solution| build_layers(&fit, solution, select_machine(solution)))
            .unwrap_or_default()
    });
    let get_caption = move || {
        let fit = learn.fit.get();
        fit.solution.as_ref().map_or_else(
            || fit.describe_result(),
            |solution| {
                let name = learn.lesson.read().data.get_class_name(solution.classes[select_machine(solution)]).to_owned();
                format!("Height is the SVM’s decision value: above the grey plane it says “{name}”. Drag to look around.")
            },
        )
    };
    let framing = Framing {
        eye_direction: Vec3::new(0.35, -1.0, 0.36),
        ..Framing::from_sphere(Vec3::zeros(), 4.1)
    };
    view! {
        <Viewer label="The points, lifted onto the decision surface" layers framing=Some(framing) lighting=false>
            <div class="over-top"><p class="note">{get_caption}</p></div>
        </Viewer>
    }
}

fn build_layers(fit: &LessonFit, solution: &LessonSolution, machine_index: usize) -> Vec<Layer> {
    let [half_width, half_depth] = PLANE_HALF_SIZE;
    let iterate_cells = || {
        (-half_width..half_width)
            .step_by(MESH_SPACING)
            .flat_map(|x| (-half_depth..half_depth).step_by(MESH_SPACING).map(move |y| [x, y]))
    };
    let get_decision_value =
        |position: PlanePosition| solution.margin_field.get_nearest_values(position)[machine_index];
    let points = &fit.problem.points;
    let values: Vec<f32> = points
        .iter()
        .map(|point| solution.svm.compute_margins(&point.to_features())[machine_index])
        .collect();
    let scale = MAX_HEIGHT / values.iter().fold(1.5_f32, |max, value| max.max(value.abs()));
    let lift_position = |[x, y]: PlanePosition, value: f32| -> Point {
        [f32::from(x) / POSITION_SCALE, f32::from(y) / POSITION_SCALE, value * scale]
    };
    let get_class_color = |class: u8| CLASS_COLORS[usize::from(class)];
    let negative_color =
        if solution.classes.len() == 2 { get_class_color(solution.classes[1]) } else { [150; 3] };
    let get_side_color = |value: f32| {
        if value > 0.0 { get_class_color(solution.classes[machine_index]) } else { negative_color }
    };

    // A wireframe keeps the points below it visible. Edges far above `MAX_HEIGHT`, such as a
    // polynomial's corners, are omitted.
    let edges = iterate_cells().flat_map(|[x, y]| {
        [[[x, y], [x + MESH_SPACING as i16, y]], [[x, y], [x, y + MESH_SPACING as i16]]]
    });
    let endpoints: Vec<PlanePosition> = edges
        .filter(|endpoints| {
            endpoints
                .iter()
                .all(|&position| (get_decision_value(position) * scale).abs() < 1.5 * MAX_HEIGHT)
        })
        .flatten()
        .collect();
    let mesh = Layer::from_lines(
        Arc::new(
            endpoints
                .iter()
                .map(|&position| lift_position(position, get_decision_value(position)))
                .collect(),
        ),
        WHITE,
    )
    .with_vertex_colors(Arc::new(
        endpoints
            .iter()
            .map(|&position| {
                to_opaque_rgba(blend_colors(
                    get_side_color(get_decision_value(position)),
                    [20, 23, 28],
                    0.25,
                ))
            })
            .collect(),
    ));

    let marker_size = 0.11 * (100.0 / points.len() as f32).powf(0.3).min(1.0);
    let marker_layers = solution.classes.iter().map(|&class| {
        let shape = build_marker_mesh(class);
        let class_points = points.iter().zip(&values).filter(|(point, _)| point.class == class);
        let vertices = class_points
            .map(|(point, &value)| lift_position(point.position, value))
            .flat_map(|center| {
                shape.iter().map(move |vertex| {
                    [0, 1, 2].map(|axis| center[axis] + marker_size * vertex[axis])
                })
            });
        Layer::from_triangles(
            Arc::new(vertices.collect()),
            blend_colors(get_class_color(class), WHITE, 0.25),
        )
    });

    let is_on_plane = |position: &PlanePosition| {
        position[0].abs() <= half_width && position[1].abs() <= half_depth
    };
    let outline = solution.margin_field.trace_outline(|margins| margins[machine_index]);
    let segments =
        outline.iter().flat_map(|polygon| polygon.iter().zip(polygon.iter().cycle().skip(1)));
    let boundary_vertices = segments
        .map(|(&a, &b)| [a, b])
        .filter(|endpoints| endpoints.iter().all(is_on_plane))
        .flatten();
    let plane_vertices = [[-1, -1], [1, -1], [1, 1], [-1, -1], [1, 1], [-1, 1]]
        .map(|[x, y]| lift_position([x * half_width, y * half_depth], 0.0));
    let boundary_layer = Layer::from_lines(
        Arc::new(boundary_vertices.map(|position| lift_position(position, 0.0)).collect()),
        WHITE,
    )
    .with_depth_offset(0.05);
    marker_layers
        .chain([
            mesh,
            boundary_layer,
            Layer::from_triangles(Arc::new(plane_vertices.into()), [200; 3]).with_opacity(0.3),
        ])
        .collect()
}

/// The triangle vertices of a small solid that resembles the 2D marker of `class`.
fn build_marker_mesh(class: u8) -> Vec<Point> {
    // The side count, and the (radius, height) of each ring from bottom to top.
    let (side_count, rings): (u8, &[(f32, f32)]) = match class {
        0 => (8, &[(0.0, -1.0), (0.7, -0.7), (1.0, 0.0), (0.7, 0.7), (0.0, 1.0)]),
        1 => (4, &[(0.0, -0.8), (1.3, -0.8), (0.0, 1.3)]),
        2 => (4, &[(0.0, -0.8), (1.1, -0.8), (1.1, 0.8), (0.0, 0.8)]),
        3 => (4, &[(0.0, -1.3), (1.2, 0.0), (0.0, 1.3)]),
        4 => (4, &[(0.0, -1.3), (1.3, 0.8), (0.0, 0.8)]),
        _ => (4, &[(0.0, -1.3), (0.3, -0.3), (1.5, 0.0), (0.3, 0.3), (0.0, 1.3)]),
    };
    let compute_vertex = |ring: usize, side: u8| {
        let (angle, (radius, height)) =
            (TAU * f32::from(side) / f32::from(side_count), rings[ring]);
        [radius * angle.cos(), radius * angle.sin(), height]
    };
    let quads = (0..rings.len() - 1).flat_map(|ring| (0..side_count).map(move |side| (ring, side)));
    let quad_offsets = [(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)];
    quads
        .flat_map(|(ring, side)| {
            quad_offsets.map(|(ring_offset, side_offset)| {
                compute_vertex(ring + ring_offset, side + side_offset)
            })
        })
        .collect()
}
