//! Triangle meshes of the fitted surfaces, trimmed to where their faces have points.

use serde::{Deserialize, Serialize};

use super::uv_domain::UvDomain;
use crate::geometry::{Frame, Point, PrimitiveType, Vec3, to_f32, to_f64};
use crate::spatial::KdTree;
use crate::surface_model::{FittedFace, FittedModel, TrianglePatch};

/// The limit on grid cells along each coordinate of a face.
const MAX_CELL_COUNT: f64 = 120.0;
/// A cell is kept if its center is within this many sample spacings of a projected point.
const MAX_POINT_DISTANCE_SPACINGS: f64 = 1.7;
/// The angle that one cell may span along an angular coordinate.
const MAX_CELL_ANGLE_DEG: f64 = 6.0;

/// In the file's coordinates. Every vertex lies on the fitted surface.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FaceMesh {
    pub face_id: u32,
    pub kind: PrimitiveType,
    #[serde(with = "crate::util::bytes")]
    pub vertices: Vec<[f64; 3]>,
    /// Counterclockwise when seen from outside the material.
    #[serde(with = "crate::util::bytes")]
    pub triangles: Vec<[u32; 3]>,
}

impl FaceMesh {
    /// A mesh for each face of `model`.
    pub fn tessellate_model(model: &FittedModel) -> Vec<Self> {
        let tessellate_face = |face: &FittedFace| match &face.patch {
            Some(patch) => Self::from_patch(face, patch, &model.frame),
            None => Self::new(face, &model.frame),
        };
        model.faces.iter().map(tessellate_face).collect()
    }

    /// The face's own triangles.
    fn from_patch(face: &FittedFace, patch: &TrianglePatch, frame: &Frame) -> Self {
        let project_vertex = |&vertex: &Point| {
            let position = to_f64(vertex);
            let offset =
                face.shape.compute_normal(position) * face.shape.compute_distance(position);
            frame.to_world(position - offset).into()
        };
        Self {
            face_id: face.id,
            kind: face.surface.kind,
            vertices: patch.vertices.iter().map(project_vertex).collect(),
            triangles: patch.triangles.clone(),
        }
    }

    /// Divides the face's UV domain into a grid, keeps the cells that are near points, and snaps
    /// boundary vertices to the nearest point's projection.
    fn new(face: &FittedFace, frame: &Frame) -> Self {
        let (points, is_outward) = (&face.sample, face.is_outward.unwrap_or(true));
        let (domain, kd_tree, evaluator) =
            (UvDomain::from_face(face), KdTree::new(points), face.surface.to_evaluator());
        let [column_count, row_count] =
            [0, 1].map(|coordinate| compute_cell_count(&domain, coordinate, face.sample_spacing));
        let compute_position = |column: f64, row: f64| {
            domain.compute_position([column / column_count as f64, row / row_count as f64])
        };
        // The nearest point's projection, and whether `position` is within `max_spacings` of it.
        let project_nearest = |position: Vec3, max_spacings: f64| {
            let projection = evaluator.project_point(
                points[kd_tree.find_nearest(to_f32(position)).expect("face.sample is not empty").0
                    as usize],
            );
            (projection, (projection - position).norm() <= max_spacings * face.sample_spacing)
        };
        let iterate_grid = |column_count: usize, row_count: usize| {
            (0..row_count).flat_map(move |row| (0..column_count).map(move |column| (column, row)))
        };
        let is_kept: Vec<bool> = iterate_grid(column_count, row_count)
            .map(|(c, r)| {
                project_nearest(
                    compute_position(c as f64 + 0.5, r as f64 + 0.5),
                    MAX_POINT_DISTANCE_SPACINGS,
                )
                .1
            })
            .collect();

        let mut mesh = Self {
            face_id: face.id,
            kind: face.surface.kind,
            vertices: Vec::new(),
            triangles: Vec::new(),
        };
        let (mut vertex_indices, mut local_vertices) =
            (vec![u32::MAX; (column_count + 1) * (row_count + 1)], Vec::new());
        for (column, row) in iterate_grid(column_count, row_count)
            .filter(|&(column, row)| is_kept[row * column_count + column])
        {
            let corners = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(right, up)| {
                let (column, row) = (column + right, row + up);
                let vertex_index = &mut vertex_indices[row * (column_count + 1) + column];
                if *vertex_index == u32::MAX {
                    let incident_cells = iterate_grid(2, 2).filter_map(|(left, down)| {
                        Some((column.checked_sub(left)?, row.checked_sub(down)?))
                    });
                    let is_on_boundary = incident_cells
                        .filter(|&(c, r)| c < column_count && r < row_count)
                        .any(|(c, r)| !is_kept[r * column_count + c]);
                    let position = compute_position(column as f64, row as f64);
                    *vertex_index = local_vertices.len() as u32;
                    local_vertices.push(if is_on_boundary {
                        project_nearest(position, 0.0).0
                    } else {
                        position
                    });
                }
                *vertex_index
            });
            for [a, b, c] in
                [[0, 1, 2], [0, 2, 3]].map(|triangle| triangle.map(|corner| corners[corner]))
            {
                let [p, q, r] = [a, b, c].map(|vertex_index| local_vertices[vertex_index as usize]);
                let orientation = (q - p).cross(&(r - p)).dot(&face.shape.compute_normal(p));
                if orientation.abs() > 1e-9 * face.sample_spacing.powi(2) {
                    mesh.triangles.push(if (orientation > 0.0) == is_outward {
                        [a, b, c]
                    } else {
                        [a, c, b]
                    });
                }
            }
        }
        mesh.vertices =
            local_vertices.into_iter().map(|position| frame.to_world(position).into()).collect();
        mesh
    }
}

/// The number of cells along `coordinate` that resolves both the boundary and the curvature.
fn compute_cell_count(domain: &UvDomain, coordinate: usize, spacing: f64) -> usize {
    const STEP_COUNT: usize = 16;
    let compute_position = |step: usize| {
        domain.compute_position(std::array::from_fn(|i| {
            if i == coordinate { step as f64 / STEP_COUNT as f64 } else { 0.5 }
        }))
    };
    let length: f64 = (0..STEP_COUNT)
        .map(|step| (compute_position(step + 1) - compute_position(step)).norm())
        .sum();
    let is_angle = match domain.shape.get_primitive_type() {
        PrimitiveType::Plane => false,
        PrimitiveType::Cylinder | PrimitiveType::Cone => coordinate == 0,
        _ => true,
    };
    let angular_cell_count = if is_angle {
        domain.get_range_length(coordinate).to_degrees() / MAX_CELL_ANGLE_DEG
    } else {
        1.0
    };
    (length / (2.0 * spacing)).max(angular_cell_count).clamp(1.0, MAX_CELL_COUNT).ceil() as usize
}
