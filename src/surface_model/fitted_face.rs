//! One face of a fitted model.

use serde::{Deserialize, Serialize};

use super::residual_field::ResidualField;
use super::residuals::FaceSums;
use super::{TrianglePatch, Uncertainty};
use crate::fit::Surface;
use crate::geometry::{Point, Shape, Vec3, to_f64};
use crate::segment::FaceSurface;

/// One connected region of one surface.
#[derive(Clone, Serialize, Deserialize)]
pub struct FittedFace {
    /// Stable across edits.
    pub id: u32,
    pub surface: Surface,
    /// `surface` by its center, axis and radii.
    pub shape: Shape,
    pub point_count: u64,
    pub centroid: Vec3,
    /// The root mean square distance of its points from `surface`.
    pub rms: f64,
    /// The peak-to-valley deviation from `surface` with the noise filtered out, if it has enough points.
    pub form_error: Option<f64>,
    /// In the file's unit.
    pub uncertainty: Uncertainty,
    /// Whether the normal of `shape` points out of the material, if the scan shows that.
    pub is_outward: Option<bool>,
    /// The ids of the faces that it touches, ascending.
    pub adjacent_ids: Vec<u32>,
    /// The lowest id among the faces on the same surface, itself included.
    pub surface_id: u32,
    pub area: f64,
    /// A uniform sample of its points, ordered so that every prefix is also uniform.
    #[serde(with = "crate::util::bytes")]
    pub sample: Vec<Point>,
    /// The distance between the points of `sample`.
    pub sample_spacing: f64,
    /// Its triangles, if it is an exact face of a mesh. `point_count` is then their number.
    pub patch: Option<TrianglePatch>,
}

impl FittedFace {
    /// The face, with defaults for the fields that depend on other faces, and the variance of its
    /// correlated residual.
    pub(super) fn new(
        id: u32,
        initial: FaceSurface,
        surface: Surface,
        mut sums: FaceSums,
    ) -> Option<(Self, Option<f64>)> {
        let shape = surface.to_shape().filter(|_| !sums.sample.is_empty())?;
        radsort::sort_by_key(&mut sums.sample, |entry| entry.hash);
        let sample: Vec<Point> = sums.sample.iter().map(|entry| entry.position).collect();
        let (field, count) = (ResidualField::new(&sample, &surface), sums.summed_count as f64);
        let face = Self {
            id,
            surface,
            shape,
            point_count: sums.point_count,
            centroid: sums.position_sum / sums.position_weight,
            rms: (sums.square_sum / count).sqrt(),
            form_error: (sums.patch.as_ref().map(|patch| patch.residual_range))
                .or_else(|| field.estimate_form_error()),
            uncertainty: Uncertainty::default(),
            is_outward: None,
            adjacent_ids: Vec::new(),
            surface_id: id,
            area: initial.area,
            sample_spacing: initial.spacing.max((initial.area / sums.sample.len() as f64).sqrt()),
            sample,
            patch: sums.patch,
        };
        let correlated_variance =
            field.estimate_correlated_variance().filter(|_| face.patch.is_none());
        Some((face, correlated_variance))
    }

    /// A uniform sample of at most `max_count` of its points.
    pub fn get_sample(&self, max_count: usize) -> &[Point] {
        &self.sample[..self.sample.len().min(max_count)]
    }

    /// Whether the normals of `surface` and of `shape` point to the same side.
    pub(super) fn are_normals_aligned(&self) -> bool {
        self.surface
            .to_evaluator()
            .compute_normal(self.sample[0])
            .dot(&self.shape.compute_normal(to_f64(self.sample[0])))
            > 0.0
    }

    /// The factor that makes a distance from `surface` positive outside the material or, if the
    /// material side is unknown, outside `shape`.
    pub fn get_outward_sign(&self) -> f32 {
        if self.are_normals_aligned() == self.is_outward.unwrap_or(true) { 1.0 } else { -1.0 }
    }
}

/// The index of the face with this `id` in `faces`, which is sorted by id.
pub(super) fn find_face_index(faces: &[FittedFace], id: u32) -> Option<usize> {
    faces.binary_search_by_key(&id, |face| face.id).ok()
}
