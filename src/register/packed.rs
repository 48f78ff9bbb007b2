//! Points packed in SIMD lanes, for repeated rigid transforms.

use crate::geometry::{LanePadding, Point, Pose, Vec3x4, pack_points, sample_evenly, to_f32};

/// A point outside every grid and beyond every correspondence distance.
const PADDING: LanePadding = LanePadding::Constant([3e4, 5e4, 7e4]);

/// Points in packs of four. Unused lanes hold a point that is far from all others.
#[derive(Clone, Default)]
pub struct PackedPoints {
    packs: Vec<Vec3x4>,
    point_count: usize,
}

impl PackedPoints {
    pub fn new(points: &[Point]) -> Self {
        let packs = pack_points(points, |point| point, PADDING).map(|(pack, _)| pack).collect();
        Self { packs, point_count: points.len() }
    }

    /// Packs at most `max_count` of `points`, at evenly spaced indices.
    pub fn from_even_sample(points: &[Point], max_count: usize) -> Self {
        Self::new(&sample_evenly(points, max_count).collect::<Vec<_>>())
    }

    /// The number of points, excluding padding.
    pub fn get_point_count(&self) -> usize {
        self.point_count
    }

    /// The packs transformed by `pose`, in order, including padding.
    #[inline(always)]
    pub fn iterate_transformed(&self, pose: &Pose) -> impl Iterator<Item = Vec3x4> {
        let matrix = pose.rotation.to_rotation_matrix().into_inner();
        let [x, y, z] = [0, 1, 2].map(|axis| Vec3x4::splat(to_f32(matrix.column(axis).into())));
        let translation = Vec3x4::splat(to_f32(pose.translation.vector));
        self.packs.iter().map(move |pack| x * pack.x + y * pack.y + (z * pack.z + translation))
    }
}
