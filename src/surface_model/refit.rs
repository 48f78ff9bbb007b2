//! One Gauss-Newton step that refines each face's surface, fitted to a sample, on all of its
//! points.

use serde::{Deserialize, Serialize};

use crate::fit::{NormalEquations, PointSample, Surface};
use crate::geometry::Point;
use crate::segment::{FaceSurface, PointLabel, Segmentation, is_interior_sufficient};

/// For each face in one tile: its id, and the equations of its boundary points and interior points.
#[derive(Serialize, Deserialize)]
pub struct TileEquations(pub(super) Vec<(u32, [NormalEquations; 2])>);

/// The final surface of each face, by id.
#[derive(Serialize, Deserialize)]
pub struct RefittedFaces(pub(super) Vec<Option<RefittedFace>>);

#[derive(Serialize, Deserialize)]
pub(super) struct RefittedFace {
    pub surface: Surface,
    /// The equations of the points that determine `surface`.
    pub equations: NormalEquations,
    /// Includes the boundary's inliers.
    pub inlier_count: usize,
    pub boundary_count: usize,
}

/// The normal equations of the faces of these `points`, which have these face `labels`.
pub fn accumulate_equations(
    points: &[Point],
    labels: &[PointLabel],
    segmentation: &Segmentation,
) -> TileEquations {
    let mut groups = vec![[Vec::new(), Vec::new()]; segmentation.faces.len()];
    for (&point, label) in points.iter().zip(labels).filter(|(_, label)| label.is_fitted()) {
        if let Some(group) = groups.get_mut(label.get_index() as usize) {
            group[usize::from(label.is_interior())].push(point);
        }
    }
    let accumulate_face = |(id, group): (u32, [Vec<Point>; 2])| {
        let face = segmentation.faces[id as usize]
            .filter(|_| group.iter().any(|part| !part.is_empty()))?;
        let accumulate_part = |points: Vec<Point>| {
            let mut sample = PointSample::from_items(&points, |point| point);
            sample.discard_outliers(&face.surface, face.max_fitted_distance);
            sample.build_normal_equations(&face.surface)
        };
        Some((id, group.map(accumulate_part)))
    };
    TileEquations((0..).zip(groups).filter_map(accumulate_face).collect())
}

/// Solves the sum of the tiles' equations.
pub fn refit_faces(segmentation: &Segmentation, tiles: &[&TileEquations]) -> RefittedFaces {
    let mut sums =
        vec![[NormalEquations::default(), NormalEquations::default()]; segmentation.faces.len()];
    for (id, parts) in tiles.iter().flat_map(|tile| &tile.0) {
        sums[*id as usize].iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
    }
    let refit_face = |(face, [boundary, mut equations]): (&Option<_>, [NormalEquations; 2])| {
        let FaceSurface { surface, .. } = (*face)?;
        let inlier_count = equations.point_count + boundary.point_count;
        // Boundary points were assigned by their residual, which biases them.
        if !is_interior_sufficient(equations.point_count, inlier_count) {
            equations += &boundary;
        }
        let surface = Some(equations.refine_surface(surface))
            .filter(|improved| improved.to_shape().is_some())
            .unwrap_or(surface);
        Some(RefittedFace {
            surface,
            equations,
            inlier_count,
            boundary_count: boundary.point_count,
        })
    };
    RefittedFaces(segmentation.faces.iter().zip(sums).map(refit_face).collect())
}
