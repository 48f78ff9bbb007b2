//! Groups the separate faces that lie on one surface, such as a plane that a slot divides.

use std::collections::BTreeMap;

use super::FittedFace;
use crate::fit::PointSample;
use crate::geometry::{Vec3, to_f64};

/// The points per face on which a common surface is fitted.
const SAMPLE_SIZE: usize = 120;
/// The common surface may raise a face's mean squared residual by this factor.
const MAX_VARIANCE_RATIO: f64 = 1.5;
/// The error of 32-bit arithmetic, in the frame's unit.
const MIN_RMS: f64 = 2e-6;

/// For each of `faces`, the id of the first face on the same surface.
pub(super) fn group_by_surface<'a>(faces: &'a [FittedFace]) -> Vec<u32> {
    // A mesh may have very many faces, so each is compared only with those of about the same key.
    let mut representatives: BTreeMap<Option<i64>, Vec<&FittedFace>> = BTreeMap::new();
    let find_group = |face: &'a FittedFace| {
        let key = face.patch.as_ref().map(|_| compute_surface_key(face));
        let keys = key.map(|key| key - 1)..=key.map(|key| key + 1);
        let mut candidates = representatives.range(keys).flat_map(|(_, faces)| faces);
        candidates.find(|first| is_same_surface(first, face)).map(|first| first.id).unwrap_or_else(
            || {
                representatives.entry(key).or_default().push(face);
                face.id
            },
        )
    };
    faces.iter().map(find_group).collect()
}

/// Exact faces on one surface have keys that differ by at most one.
fn compute_surface_key(face: &FittedFace) -> i64 {
    /// In the frame's unit. It covers the extrapolation of a small face to the reference point.
    const KEY_STEP: f64 = 5e-4;
    /// Any point that is unlikely to be a center of symmetry.
    const REFERENCE_POINT: Vec3 = Vec3::new(0.37, -0.61, 0.23);
    (face.shape.compute_distance(REFERENCE_POINT).abs() / KEY_STEP) as i64
}

fn is_same_surface(first: &FittedFace, second: &FittedFace) -> bool {
    if first.shape.get_primitive_type() != second.shape.get_primitive_type()
        || !is_near_surface(first, second)
        || !is_near_surface(second, first)
    {
        return false;
    }
    let parts = [first, second].map(|face| face.get_sample(SAMPLE_SIZE));
    let common = PointSample::new(parts.concat()).fit(first.surface, 4).surface;
    [first, second].iter().zip(parts).all(|(face, points)| {
        let sample = PointSample::from_items(points, |point| point);
        sample.evaluate_fit(common).mse
            <= MAX_VARIANCE_RATIO
                * (sample.evaluate_fit(face.surface).mse + get_min_rms(face).powi(2))
    })
}

/// Whether a point of `other` is as close to the surface of `face` as extrapolating it allows.
fn is_near_surface(face: &FittedFace, other: &FittedFace) -> bool {
    let position = to_f64(other.sample[0]);
    let leverage = 1.0 + (position - face.centroid).norm() / face.area.sqrt();
    face.shape.compute_distance(position).abs()
        <= 4.0
            * (other.rms
                + face.rms.max(face.patch.as_ref().map_or(0.0, |patch| patch.max_error)) * leverage
                + get_min_rms(face))
}

/// The sample of an exact face lies on its fitted surface, and so does not show the vertices' rounding.
fn get_min_rms(face: &FittedFace) -> f64 {
    face.patch.as_ref().map_or(MIN_RMS, |patch| patch.max_error.max(MIN_RMS))
}
