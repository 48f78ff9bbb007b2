//! The equations and sums of faces that are made of triangles. Their vertices determine the surface,
//! and their triangles its extent.

use super::refit::{RefittedFaces, TileEquations};
use super::residuals::{FaceSums, HashedPoint, TileResiduals};
use super::triangle_patch::TrianglePatch;
use crate::fit::{NormalEquations, PointSample};
use crate::geometry::{
    compute_area_normal, compute_triangle_centroid, interpolate_uniformly, to_f32,
};
use crate::segment::{ExactMesh, PointLabel, Segmentation};
use crate::util::random::hash_key;

/// The faces of a mesh share about this many sample points, by area.
const TOTAL_SAMPLE_SIZE: f64 = 20_000.0;
/// The limits on one face's sample. The lower one is enough to fit any primitive after an edit.
const SAMPLE_SIZE_RANGE: (f64, f64) = (64.0, 4096.0);

/// Each face's id and triangles, given the face `labels` of all triangles.
fn group_triangles(
    labels: &[PointLabel],
    face_count: usize,
) -> impl Iterator<Item = (u32, Vec<u32>)> {
    let mut groups = vec![Vec::new(); face_count];
    for (triangle, label) in (0..).zip(labels) {
        groups
            .get_mut(label.get_index() as usize)
            .into_iter()
            .for_each(|group| group.push(triangle));
    }
    (0..).zip(groups).filter(|(_, triangles)| !triangles.is_empty())
}

/// The normal equations of the faces of `mesh`, whose triangles have these face `labels`.
pub fn accumulate_mesh_equations(
    mesh: &ExactMesh,
    labels: &[PointLabel],
    segmentation: &Segmentation,
) -> TileEquations {
    let accumulate_face = |(id, triangles): (u32, Vec<u32>)| {
        let surface = segmentation.faces[id as usize]?.surface;
        let vertices = PointSample::new(mesh.collect_fitted_vertices(&triangles));
        Some((id, [NormalEquations::default(), vertices.build_normal_equations(&surface)]))
    };
    TileEquations(
        group_triangles(labels, segmentation.faces.len()).filter_map(accumulate_face).collect(),
    )
}

/// The sums of the faces of `mesh`, and the mean signed distance of each triangle's corners.
pub fn accumulate_mesh_residuals(
    mesh: &ExactMesh,
    labels: &[PointLabel],
    refitted: &RefittedFaces,
) -> (TileResiduals, Vec<f32>) {
    let compute_normal = |triangle: u32| compute_area_normal(mesh.get_corners(triangle));
    let total_area: f64 = (0..labels.len() as u32).map(|t| compute_normal(t).norm()).sum();
    let mut distances = vec![0.0; labels.len()];
    let accumulate_face = |(id, triangles): (u32, Vec<u32>)| {
        let surface = &refitted.0[id as usize].as_ref()?.surface;
        let evaluator = surface.to_evaluator();
        let residuals =
            PointSample::new(mesh.collect_fitted_vertices(&triangles)).compute_distances(surface);
        let mut sums = FaceSums {
            point_count: triangles.len() as u64,
            summed_count: residuals.len() as u64,
            square_sum: residuals.iter().map(|&residual| f64::from(residual).powi(2)).sum(),
            ..FaceSums::default()
        };
        let mut agreement = 0.0;
        for &triangle in &triangles {
            let (area_normal, corners) = (compute_normal(triangle), mesh.get_corners(triangle));
            let centroid = compute_triangle_centroid(corners);
            sums.position_sum += centroid * area_normal.norm();
            sums.position_weight += area_normal.norm();
            agreement += evaluator.compute_normal(to_f32(centroid)).dot(&area_normal);
            let whole = mesh.get_uncut_triangles()[triangle as usize];
            distances[triangle as usize] =
                evaluator.compute_distances(&mesh.vertices, &whole).iter().sum::<f32>() / 3.0;
        }
        let area = sums.position_weight;
        let size =
            (TOTAL_SAMPLE_SIZE * area / total_area).clamp(SAMPLE_SIZE_RANGE.0, SAMPLE_SIZE_RANGE.1);
        sums.sample = sample_surface(mesh, &triangles, area / size);
        if mesh.is_oriented {
            sums.orientation_votes[usize::from(agreement > 0.0)] = sums.sample.len() as u32;
        }
        sums.patch = Some(TrianglePatch::new(mesh, &triangles, &residuals));
        Some((id, sums))
    };
    let sums = group_triangles(labels, refitted.0.len()).filter_map(accumulate_face).collect();
    (TileResiduals(sums), distances)
}

/// One point for each `point_area` of `triangles`, moved from the flat facet onto its true surface.
fn sample_surface(mesh: &ExactMesh, triangles: &[u32], point_area: f64) -> Vec<HashedPoint> {
    let (mut sample, mut pending_count) = (Vec::new(), 0.5);
    for &triangle in triangles {
        let corners = mesh.get_corners(triangle);
        pending_count += compute_area_normal(corners).norm() / point_area;
        while pending_count >= 1.0 {
            pending_count -= 1.0;
            let bits = hash_key(u64::from(triangle) << 32 | sample.len() as u64);
            let fractions = [0, 16].map(|shift| f64::from((bits >> shift) as u16) / 65_536.0);
            let point = to_f32(interpolate_uniformly(corners, fractions));
            let surface = mesh.surfaces[mesh.labels[triangle as usize] as usize];
            let position = to_f32(surface.to_evaluator().project_point(point));
            sample.push(HashedPoint { position, hash: (bits >> 32) as u32 });
        }
    }
    sample
}
