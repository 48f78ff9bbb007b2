//! The paper's histograms over random tuples of a patch's points (§2.1).

use std::f32::consts::PI;

use rand::RngExt;
use wide::{f32x4, u16x8, u32x4};

use super::histogram::{Histogram, PERCENTILE_RANGE};
use super::surflets::Surflets;
use crate::geometry::{PaddedPoints, Point, Vec3x4};
use crate::util::random::create_stream;

/// The number of [`TupleX4`] values that are drawn, measured and binned together.
const BATCH_SIZE: usize = 64;

/// Four `N`-tuples of point indices, one in each SIMD lane.
#[derive(Clone, Copy)]
struct TupleX4<const N: usize>([u32x4; N]);

impl<const N: usize> TupleX4<N> {
    #[inline(always)]
    fn gather_vectors(&self, vectors: &PaddedPoints) -> [Vec3x4; N] {
        let mut elements = [Vec3x4::default(); N];
        for (element, indices) in elements.iter_mut().zip(&self.0) {
            *element = vectors.gather(*indices.as_array());
        }
        elements
    }

    /// Returns a mask of the tuples whose indices are pairwise distinct.
    #[inline(always)]
    fn compute_distinct_mask(&self) -> f32x4 {
        let mut duplicate_mask = u32x4::splat(0);
        for i in 0..N {
            (0..i).for_each(|j| duplicate_mask |= self.0[i].simd_eq(self.0[j]));
        }
        f32x4::from_bits(!duplicate_mask)
    }
}

/// Fills `histograms` with `measure_tuples` of `tuple_count` random tuples, and concatenates them.
#[inline(always)]
fn bin_random_tuples<const N: usize, const H: usize>(
    patch: &Surflets,
    mut histograms: [Histogram; H],
    measure_tuples: impl Fn(&TupleX4<N>) -> [f32x4; H],
) -> Vec<f32> {
    // The seed is fixed, so a row depends only on its patch.
    let (mut rng, point_count) = (create_stream(0, "tuples", N as u64), patch.points.len() as u32);
    let mut draw_indices = || {
        let bits: u64 = rng.random();
        let fractions = bytemuck::cast::<_, u16x8>([bits, 0]).interleave_low(u16x8::splat(0));
        (bytemuck::cast::<_, u32x4>(fractions) * u32x4::splat(point_count)) >> 16
    };
    // Several short loops give more instruction-level parallelism than one long loop.
    let (mut batch, mut measurements) =
        (Vec::with_capacity(BATCH_SIZE), Vec::with_capacity(BATCH_SIZE));
    let vector_count = patch.options.tuple_count / 4;
    for start in (0..vector_count).step_by(BATCH_SIZE) {
        batch.clear();
        batch.extend(
            (start..vector_count)
                .take(BATCH_SIZE)
                .map(|_| TupleX4(std::array::from_fn(|_| draw_indices()))),
        );
        measurements.clear();
        measurements.extend(batch.iter().map(&measure_tuples));
        for (index, histogram) in histograms.iter_mut().enumerate() {
            batch.iter().zip(&measurements).for_each(|(tuples, values)| {
                histogram.add_masked(values[index], tuples.compute_distinct_mask())
            });
        }
    }
    histograms.into_iter().flat_map(Histogram::into_fractions).collect()
}

#[inline(always)]
fn acos_clamped(cosine: f32x4) -> f32x4 {
    cosine.fast_clamp(-f32x4::ONE, f32x4::ONE).acos()
}

#[inline(always)]
fn compute_norm(vector: Vec3x4) -> f32x4 {
    vector.norm_squared().sqrt()
}

/// Computes the cube root of a non-negative `value` to six digits, from an estimate that divides
/// the exponent by three and two Newton steps.
#[inline(always)]
fn compute_cube_root(value: f32x4) -> f32x4 {
    let estimate_bits = f32x4::from_i32x4(bytemuck::cast(value)) * (1.0 / 3.0) + 709_921_077.0;
    let refine_root = |root: f32x4| (root + root + value / (root * root)) * (1.0 / 3.0);
    refine_root(refine_root(bytemuck::cast(estimate_bits.fast_trunc_int())))
}

/// F.1: the angle at one of three points.
pub fn extract_point_angles(patch: &Surflets) -> Vec<f32> {
    bin_random_tuples(patch, [patch.create_histogram(64, 0.0, PI)], |tuples| {
        let [a, b, c] = tuples.gather_vectors(&patch.padded_points);
        [acos_clamped((b - a).dot(c - a) / (compute_norm(b - a) * compute_norm(c - a)))]
    })
}

/// F.2: the distance between two points.
pub fn extract_point_distances(patch: &Surflets) -> Vec<f32> {
    bin_random_tuples(patch, [patch.create_histogram(64, 0.0, 1.0)], |tuples| {
        let [a, b] = tuples.gather_vectors(&patch.padded_points);
        [compute_norm(b - a)]
    })
}

/// F.3: the square root of the area that three points span.
pub fn extract_triangle_areas(patch: &Surflets) -> Vec<f32> {
    bin_random_tuples(patch, [patch.create_histogram(64, 0.0, 1.0)], |tuples| {
        let [a, b, c] = tuples.gather_vectors(&patch.padded_points);
        [(compute_norm((b - a).cross(c - a)) / 2.0).sqrt()]
    })
}

/// F.4: the cube root of the volume that four points span.
pub fn extract_tetrahedron_volumes(patch: &Surflets) -> Vec<f32> {
    bin_random_tuples(patch, [patch.create_histogram(64, 0.0, 1.0)], |tuples| {
        let [a, b, c, d] = tuples.gather_vectors(&patch.padded_points);
        [compute_cube_root((a - d).dot((b - d).cross(c - d)).abs() / 6.0)]
    })
}

fn bin_pairwise_angles(patch: &Surflets, directions: &[Point]) -> Vec<f32> {
    let directions = PaddedPoints::new(directions);
    bin_random_tuples(patch, [patch.create_histogram(64, 0.0, PI)], |tuples| {
        let [a, b] = tuples.gather_vectors(&directions);
        [acos_clamped(a.dot(b))]
    })
}

/// F.5: the angle between two normals.
pub fn extract_normal_angles(patch: &Surflets) -> Vec<f32> {
    bin_pairwise_angles(patch, patch.normals())
}

/// F.7: the angle between two points' first principal directions, and between their second ones.
pub fn extract_curvature_angles(patch: &Surflets) -> Vec<f32> {
    (patch.curvatures().directions.iter())
        .flat_map(|directions| bin_pairwise_angles(patch, directions))
        .collect()
}

/// F.9: the differences of κ₁, κ₂, Gaussian and mean curvature between two points. If
/// `is_weighted`, they are divided by the distance between the points.
pub fn extract_curvature_differences(patch: &Surflets, is_weighted: bool) -> Vec<f32> {
    let curvatures: Vec<Point> =
        patch.curvatures().values.iter().map(|&[k1, k2]| [k1, k2, k1 * k2]).collect();
    let curvatures = PaddedPoints::new(&curvatures);
    bin_random_tuples(patch, [(); 4].map(|()| Histogram::new(32, PERCENTILE_RANGE)), |tuples| {
        let [a, b] = tuples.gather_vectors(&curvatures);
        let [source, target] = tuples.gather_vectors(&patch.padded_points);
        let weight =
            if is_weighted { f32x4::ONE / compute_norm(target - source) } else { f32x4::ONE };
        let Vec3x4 { x, y, z } = (a - b) * weight;
        [x.abs(), y.abs(), z.abs(), (x + y).abs() / 2.0]
    })
}

/// F.10: α, β, γ and δ of two surflets, after Wahl, Hillenbrand and Hirzinger.
pub fn extract_surflet_pairs(patch: &Surflets) -> Vec<f32> {
    let normals = &PaddedPoints::new(patch.normals());
    let ranges = [(-PI, PI), (-1.0, 1.0), (-1.0, 1.0), (0.0, 1.0)];
    let histograms = ranges.map(|(min, max)| patch.create_histogram(32, min, max));
    bin_random_tuples(patch, histograms, |tuples| {
        let [source, target] = tuples.gather_vectors(&patch.padded_points);
        let [u, target_normal] = tuples.gather_vectors(normals);
        let chord = target - source;
        let perpendicular = chord.cross(u);
        let v = perpendicular * (f32x4::ONE / compute_norm(perpendicular));
        [
            u.cross(v).dot(target_normal).atan2(u.dot(target_normal)),
            v.dot(target_normal),
            u.dot(chord) / compute_norm(chord),
            compute_norm(chord),
        ]
    })
}
