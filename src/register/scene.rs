//! A scene at the model's scale, and the locations in it from which a global search starts.

use super::motion::{make_translation, transform_point};
use super::{Normalization, OffsetCloud};
use crate::geometry::{
    Moments, Point, Pose, Vec3, compute_quantile, sample_evenly, to_f32, to_f64,
};
use crate::spatial::{BucketTree, VoxelGrid};
use crate::util::SortByNumber;

/// Beyond this coordinate, `f32` cannot resolve the model and squared distances may overflow.
const MAX_COORDINATE: f32 = 1e4;
const MAX_LOCATION_COUNT: usize = 2500;
/// Each sufficiently occupied voxel of this size yields one search location.
const LOCATION_VOXEL_SIZE: f32 = 0.7;

/// A scene's points at the model's scale, as offsets from the scene's origin.
pub struct RegistrationScene {
    points: Vec<Point>,
    tree: BucketTree,
    /// The pose from which registration starts. By default it corresponds to the identity in the
    /// files' coordinates.
    pub initial_pose: Pose,
}

impl RegistrationScene {
    pub fn new(cloud: &OffsetCloud, normalization: &Normalization) -> Self {
        let points =
            cloud.offsets.iter().map(|&offset| to_f32(to_f64(offset) / normalization.scale));
        let initial_pose = normalization.normalize_pose(&Pose::identity(), cloud.origin);
        Self::from_normalized(points.collect(), initial_pose)
    }

    /// `points` must already have the model's scale.
    pub fn from_normalized(mut points: Vec<Point>, initial_pose: Pose) -> Self {
        points.retain(|point| point.iter().all(|value| value.abs() < MAX_COORDINATE));
        BucketTree::sort_into_buckets(&mut points, |point| *point);
        Self { tree: BucketTree::new(&points), points, initial_pose }
    }

    /// The points in tree order, not file order, so a strided sample is spatially uniform.
    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// Samples up to `max_count` of the points that `pose` moves within `radius` of the model's
    /// center. Also returns the number of such points before sampling.
    pub fn sample_within(&self, pose: &Pose, radius: f32, max_count: usize) -> (Vec<Point>, usize) {
        let center = to_f32(transform_point(&pose.inverse(), Vec3::zeros()));
        let mut indices = Vec::new();
        self.tree.visit_points_within(&self.points, center, radius, |index| indices.push(index));
        let sample = sample_evenly(&indices, max_count).map(|index| self.points[index as usize]);
        (sample.collect(), indices.len())
    }

    /// Translations that each move one region of the scene to the origin. Planar regions, which are
    /// mostly floors and walls, come last.
    pub(super) fn find_search_locations(&self) -> Vec<Pose> {
        let voxels = VoxelGrid::new(&self.points, LOCATION_VOXEL_SIZE);
        let mut counts: Vec<_> = voxels.point_counts.iter().map(|&count| count as f32).collect();
        let min_count = (compute_quantile(&mut counts, 0.5) / 4.0).max(4.0);
        let score_voxel = |(&mean, _): (&Point, &u32)| {
            let (sample, total_count) =
                self.sample_within(&make_translation(-to_f64(mean)), 0.9, 200);
            let moments = Moments::from_points(sample);
            // On a curved object, the point halfway to the centroid lies inside, near the center.
            let location = make_translation(-(to_f64(mean) + moments.mean) / 2.0);
            (total_count >= 16).then_some((moments.variances.z, location))
        };
        let occupied_voxels = voxels
            .centroids
            .iter()
            .zip(&voxels.point_counts)
            .filter(|(_, count)| **count as f32 >= min_count);
        let mut locations: Vec<_> = occupied_voxels.filter_map(score_voxel).collect();
        locations.sort_by_number(|location| -location.0);
        locations.into_iter().take(MAX_LOCATION_COUNT).map(|(_, location)| location).collect()
    }
}
