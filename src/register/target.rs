//! The registration target: the model, preprocessed once for every method.

use serde::{Deserialize, Serialize};

use super::motion::{make_translation, transform_point};
use super::pose_metric::PoseMetric;
use super::surfel_map::{OrientedPoint, SurfelMap};
use super::symmetry::{Symmetries, is_near_exact_symmetry};
use super::{OffsetCloud, PackedPoints};
use crate::geometry::{
    Bounds, Mat3, Moments, Point, Pose, Vec3, Vec3x4, compute_scatter_matrix,
    compute_sorted_eigenpairs, sample_evenly, to_f32, to_f64,
};
use crate::spatial::{NEIGHBOR_COUNT, SurfaceDistanceQuery, VoxelGrid};

const MIN_POINT_COUNT: usize = 20;
/// Model points beyond this multiple of the cloud's RMS radius are dropped. A distant outlier would
/// otherwise determine the normalization.
const OUTLIER_RADIUS_FACTOR: f64 = 8.0;
const FINE_VOXEL_SIZE: f32 = 0.02;
const COARSE_VOXEL_SIZE: f32 = 0.05;
/// Side of the surface patches in which overlap is counted.
const PATCH_SIZE: f32 = 0.22;

/// Why a cloud cannot be a registration target.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TargetError {
    #[error("a model needs at least {MIN_POINT_COUNT} distinct points, and this has {0}")]
    TooFewPoints(usize),
    #[error("the model's points lie on one line, so its rotation about that line is undetermined")]
    Collinear,
}

/// The mapping between the model file's coordinates and normalized coordinates, in which the
/// model's bounding box lies within ±1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Normalization {
    /// The center of the bounding box.
    pub centre: Vec3,
    /// Half the longest side of the bounding box.
    pub scale: f64,
}

impl Normalization {
    /// Converts `position` from the model file's coordinates to normalized coordinates.
    pub fn normalize_point(&self, position: Vec3) -> Point {
        to_f32((position - self.centre) / self.scale)
    }

    /// The inverse of [`Self::normalize_point`].
    pub fn denormalize_point(&self, point: Point) -> Vec3 {
        self.centre + to_f64(point) * self.scale
    }

    /// Converts the normalized `pose` to `scene_from_model` in the files' coordinates, for a scene
    /// whose points are offsets from `origin`.
    pub fn denormalize_pose(&self, pose: &Pose, origin: Vec3) -> Pose {
        let mut inverse = pose.inverse();
        inverse.translation.vector *= self.scale;
        make_translation(origin) * inverse * make_translation(-self.centre)
    }

    /// The inverse of [`Self::denormalize_pose`].
    pub fn normalize_pose(&self, scene_from_model: &Pose, origin: Vec3) -> Pose {
        let mut inverse =
            make_translation(-origin) * scene_from_model * make_translation(self.centre);
        inverse.translation.vector /= self.scale;
        inverse.inverse()
    }
}

/// The model in normalized coordinates: its bounding box is centered on the origin, and the longest
/// side runs from -1 to 1.
#[derive(Clone, Serialize, Deserialize)]
pub struct RegistrationTarget {
    pub normalization: Normalization,
    pub fine: SurfelMap,
    pub(super) coarse: SurfelMap,
    /// Distances to the surface at its file's full resolution.
    pub distance_query: SurfaceDistanceQuery,
    /// The means of the Gaussians of CPD and GMMReg.
    #[serde(with = "crate::util::bytes")]
    pub(super) sparse_points: Vec<Point>,
    /// Denser means, for the GMM refinement of very noisy scenes.
    #[serde(with = "crate::util::bytes")]
    pub(super) gmm_points: Vec<Point>,
    /// The patch index of each fine surfel.
    #[serde(with = "crate::util::bytes")]
    pub(super) patch_indices: Vec<u32>,
    /// The number of fine surfels in each patch.
    #[serde(with = "crate::util::bytes")]
    pub(super) patch_sizes: Vec<u32>,
    /// The maximum distance of a model point from the origin.
    pub radius: f32,
    /// [`compute_normal_diversity`] of the whole surface.
    pub(super) normal_diversity: f32,
    pose_metric: PoseMetric,
    pub(super) symmetries: Symmetries,
}

impl RegistrationTarget {
    /// The largest deviation that can be a defect of the part.
    pub const MAX_DEVIATION: f32 = 0.15;
    /// The published success criterion: [`Self::compute_pose_error`] is below this value.
    pub const SUCCESS_TOLERANCE: f64 = 0.05;

    pub fn new(model: &OffsetCloud) -> Result<Self, TargetError> {
        let is_inlier =
            |offset: &Point| to_f64(*offset).norm() <= OUTLIER_RADIUS_FACTOR * model.rms_radius;
        let offsets: Vec<_> = model.offsets.iter().copied().filter(is_inlier).collect();
        let Bounds { min: low, max: high } = Bounds::from_points(offsets.iter().copied());
        let (low, high) = (to_f64(low), to_f64(high));
        let (center, scale) = ((low + high) / 2.0, (high - low).max() / 2.0);
        if offsets.is_empty() || !scale.is_normal() {
            return Err(TargetError::TooFewPoints(offsets.len().min(1)));
        }
        let normalized: Vec<_> =
            offsets.iter().map(|&offset| to_f32((to_f64(offset) - center) / scale)).collect();
        let points = VoxelGrid::with_max_voxel_count(
            &normalized,
            FINE_VOXEL_SIZE,
            SurfelMap::MAX_SURFEL_COUNT,
        )
        .centroids;
        let normalization = Normalization { centre: model.origin + center, scale };
        let target =
            Self::from_surface(normalization, SurfelMap::estimate_normals(points, NEIGHBOR_COUNT))?;
        Ok(Self { distance_query: SurfaceDistanceQuery::from_points(normalized), ..target })
    }

    /// `surface` must lie within the unit cube and have at most [`SurfelMap::MAX_SURFEL_COUNT`]
    /// points.
    pub fn from_surface(
        normalization: Normalization,
        surface: Vec<OrientedPoint>,
    ) -> Result<Self, TargetError> {
        if surface.len() < MIN_POINT_COUNT {
            return Err(TargetError::TooFewPoints(surface.len()));
        }
        let fine = SurfelMap::new_exact(surface);
        let points = fine.points();
        let moments = Moments::from_points(points.iter().copied());
        if moments.variances.y < 1e-8 {
            return Err(TargetError::Collinear);
        }
        let patches = VoxelGrid::new(points, PATCH_SIZE);
        let normal_scatter =
            compute_scatter_matrix(fine.oriented_points().map(|[_, normal]| to_f64(normal)));
        let coarse_voxels = VoxelGrid::new(points, COARSE_VOXEL_SIZE);
        let coarse = SurfelMap::new_approximate(downsample_surface(&fine, &coarse_voxels));
        let pose_metric = PoseMetric::new(&moments);
        Ok(Self {
            normalization,
            distance_query: SurfaceDistanceQuery::from_points(points.to_vec()),
            sparse_points: VoxelGrid::with_max_voxel_count(points, 0.16, 600).centroids,
            gmm_points: sample_evenly(points, 2000).collect(),
            patch_indices: patches.voxel_indices,
            patch_sizes: patches.point_counts,
            radius: points.iter().map(|&point| to_f64(point).norm() as f32).fold(0.0, f32::max),
            normal_diversity: compute_normal_diversity(normal_scatter),
            symmetries: Symmetries::detect(&fine, &coarse, &pose_metric),
            pose_metric,
            coarse,
            fine,
        })
    }

    /// The distance from the model of each of `points` after `pose`, by the
    /// [`SurfaceDistanceQuery`]. It is NaN beyond [`Self::MAX_DEVIATION`].
    pub fn compute_deviations(&self, points: &[Point], pose: &Pose) -> impl Iterator<Item = f32> {
        let estimates =
            self.coarse.compute_distances(&PackedPoints::new(points), pose, Self::MAX_DEVIATION);
        let compute_deviation = |(&point, estimate): (&Point, f32)| {
            let distance = (estimate.abs() < Self::MAX_DEVIATION + 0.06).then(|| {
                self.distance_query.compute_distance(to_f32(transform_point(pose, to_f64(point))))
            });
            distance.filter(|distance| distance.abs() < Self::MAX_DEVIATION).unwrap_or(f32::NAN)
        };
        points.iter().zip(estimates).map(compute_deviation)
    }

    /// The RMS distance between the model's points under `first` and under `second`.
    pub fn pose_distance(&self, first: &Pose, second: &Pose) -> f64 {
        self.pose_metric.distance(first, second)
    }

    /// The mean distance between the model's points under `pose` and under `true_pose`, as a
    /// fraction of the model's longest side.
    pub fn compute_pose_error(&self, pose: &Pose, true_pose: &Pose) -> f64 {
        let relative = pose * true_pose.inverse();
        let compute_displacement =
            |&point: &Point| (transform_point(&relative, to_f64(point)) - to_f64(point)).norm();
        let sum: f64 = self.sparse_points.iter().map(compute_displacement).sum();
        sum / self.sparse_points.len() as f64 / 2.0
    }

    /// The RMS distance of the surface from its centroid.
    pub fn rms_radius(&self) -> f64 {
        self.pose_metric.rms_radius()
    }

    /// Whether `pose` matches `true_pose`, up to a symmetry of the model.
    pub fn is_correct_pose(&self, pose: &Pose, true_pose: &Pose) -> bool {
        self.compute_pose_error(pose, true_pose) < Self::SUCCESS_TOLERANCE
            || self.are_related_by_symmetry(pose, true_pose)
    }

    /// Whether the model is symmetric and its surface coincides under `first` and `second`.
    pub(super) fn are_related_by_symmetry(&self, first: &Pose, second: &Pose) -> bool {
        self.is_symmetric()
            && is_near_exact_symmetry(&self.fine, &self.pose_metric, &(first * second.inverse()))
    }

    /// Whether a motion other than the identity maps the surface onto itself.
    pub fn is_symmetric(&self) -> bool {
        !self.symmetries.exact.is_empty()
    }
}

/// The surfel of `surface` that is nearest to the mean of each of `voxels`.
fn downsample_surface(surface: &SurfelMap, voxels: &VoxelGrid) -> Vec<OrientedPoint> {
    let find_nearest =
        |&mean: &Point| surface.find_correspondences(Vec3x4::splat(mean), 1.0).surfel_indices[0];
    voxels.centroids.iter().map(|mean| surface.oriented_point(find_nearest(mean))).collect()
}

/// The fraction of `normal_scatter`, Σ n·nᵀ over some normals, that is not along its dominant axis.
pub(super) fn compute_normal_diversity(normal_scatter: Mat3) -> f32 {
    (1.0 - compute_sorted_eigenpairs(normal_scatter).0.x / normal_scatter.trace().max(1e-9)) as f32
}
