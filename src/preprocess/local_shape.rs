//! Normal estimation: principal component analysis of every point's neighborhood, four points at a time.

use wide::f32x4;

use crate::geometry::{PaddedPoints, Point, Vec3x4};
use crate::spatial::{KnnGraph, NEIGHBOR_COUNT};

/// The covariance of a point and its neighbors, diagonalized.
#[derive(Clone, Copy)]
pub(super) struct LocalShape {
    /// The direction of least variance, with an arbitrary sign.
    pub normal: Point,
    /// Ascending.
    pub variances: [f32; 3],
}

/// A symmetric matrix in each lane, by rows.
#[derive(Clone, Copy)]
struct Symmetric([Vec3x4; 3]);

/// Keeps coincident or collinear neighbors from causing a division by zero.
const TINY: f32x4 = f32x4::from_array([1e-30; 4]);

impl Symmetric {
    fn compute_trace(&self) -> f32x4 {
        self.0[0].x + self.0[1].y + self.0[2].z
    }

    fn normalize_trace(self) -> Self {
        let factor = f32x4::ONE / self.compute_trace().max(TINY);
        Self(self.0.map(|row| row * factor))
    }

    fn multiply(&self, vector: Vec3x4) -> Vec3x4 {
        Vec3x4 { x: self.0[0].dot(vector), y: self.0[1].dot(vector), z: self.0[2].dot(vector) }
    }
}

pub(super) fn compute_local_shapes(points: &[Point], graph: &KnnGraph) -> Vec<LocalShape> {
    let (padded, mut shapes) = (PaddedPoints::new(points), Vec::with_capacity(points.len() + 3));
    for start in (0..points.len()).step_by(4) {
        let indices = [0, 1, 2, 3].map(|lane| (start + lane).min(points.len() - 1) as u32);
        let (centers, rows) =
            (padded.gather(indices), indices.map(|index| graph.get_neighbors(index)));
        let (mut sum, mut products) = (Vec3x4::default(), [Vec3x4::default(); 3]);
        for neighbors in (0..NEIGHBOR_COUNT).map(|rank| rows.map(|row| row[rank])) {
            let offset = padded.gather(neighbors) - centers;
            sum = sum + offset;
            products[0] = products[0] + offset * offset.x;
            products[1] = products[1] + offset * offset.y;
            products[2] = products[2] + offset * offset.z;
        }
        let weight = f32x4::splat(1.0 / (NEIGHBOR_COUNT + 1) as f32);
        let mean = sum * weight;
        let covariance = Symmetric([
            products[0] * weight - mean * mean.x,
            products[1] * weight - mean * mean.y,
            products[2] * weight - mean * mean.z,
        ]);
        let (normals, variances) = diagonalize(covariance);
        shapes.extend((0..4).map(|lane| LocalShape {
            normal: normals.get_lane(lane),
            variances: variances.get_lane(lane),
        }));
    }
    shapes.truncate(points.len());
    shapes
}

/// The eigenvector of the smallest eigenvalue, and the eigenvalues in ascending order.
#[inline]
fn diagonalize(covariance: Symmetric) -> (Vec3x4, Vec3x4) {
    const SQUARING_COUNT: usize = 3;
    let (trace, unit) = (covariance.compute_trace(), covariance.normalize_trace());
    let [a, b, c] = unit.0;
    // The adjugate's dominant eigenvector is the one sought, and each squaring isolates it further.
    let adjugate = Symmetric([b.cross(c), c.cross(a), a.cross(b)]);
    let mut power = adjugate.normalize_trace();
    for _ in 0..SQUARING_COUNT {
        power = Symmetric(power.0.map(|row| power.multiply(row))).normalize_trace();
    }
    let select = |mask: f32x4, selected: Vec3x4, other: Vec3x4| Vec3x4 {
        x: mask.select(selected.x, other.x),
        y: mask.select(selected.y, other.y),
        z: mask.select(selected.z, other.z),
    };
    let longest = power.0.into_iter().fold(Vec3x4::splat([0.0, 0.0, 1e-3]), |longest, row| {
        select(row.norm_squared().simd_gt(longest.norm_squared()), row, longest)
    });
    let normal = longest * (f32x4::ONE / longest.norm_squared().sqrt());
    let smallest = unit.multiply(normal).dot(normal).max(f32x4::ZERO);
    // The other two eigenvalues follow from their sum and their product.
    let half_sum = (f32x4::ONE - smallest) * f32x4::HALF;
    let product = adjugate.compute_trace() - smallest * (f32x4::ONE - smallest);
    let half_gap = (half_sum * half_sum - product).max(f32x4::ZERO).sqrt();
    (normal, Vec3x4 { x: smallest, y: half_sum - half_gap, z: half_sum + half_gap } * trace)
}
