//! The input of registration: points stored as offsets from a local origin.

use serde::{Deserialize, Serialize};

use crate::geometry::{Frame, Point, Vec3, to_f32, to_f64};

/// Finite points in their file's axes and unit, as offsets from `origin`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OffsetCloud {
    /// Near the centroid, so that `f32` offsets are precise however large the coordinates are.
    pub origin: Vec3,
    /// The RMS distance from `origin`, excluding outliers.
    pub rms_radius: f64,
    #[serde(with = "crate::util::bytes")]
    pub offsets: Vec<Point>,
}

impl OffsetCloud {
    /// More points cost time without improving the result.
    pub const MAX_POINT_COUNT: usize = 400_000;

    /// A uniform subsample of about [`Self::MAX_POINT_COUNT`] of `positions` at most. `positions`
    /// must yield `position_count` finite values.
    pub fn from_subsample(positions: impl Iterator<Item = Vec3>, position_count: usize) -> Self {
        // A fixed stride would select whole columns of a depth image; the golden-ratio sequence
        // does not.
        let kept_fraction = Self::MAX_POINT_COUNT as f64 / position_count.max(1) as f64;
        let is_kept =
            |(index, _): &(usize, Vec3)| (*index as f64 * 0.618_033_988_75).fract() < kept_fraction;
        let kept = positions.enumerate().filter(is_kept).map(|(_, position)| position);
        Self::from_positions(&kept.collect::<Vec<_>>())
    }

    /// Keeps all of `positions`, which should be finite. See also [`Self::from_subsample`].
    pub fn from_positions(positions: &[Vec3]) -> Self {
        let Frame { origin, scale, .. } = Frame::from_positions(|| positions.iter().copied());
        let offsets = positions.iter().map(|position| to_f32(position - origin));
        let is_finite = |offset: &Point| offset.iter().all(|value| value.is_finite());
        Self { origin, rms_radius: scale, offsets: offsets.filter(is_finite).collect() }
    }

    /// The points in the file's coordinates.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = Vec3> + Clone {
        self.offsets.iter().map(|&offset| self.origin + to_f64(offset))
    }
}
