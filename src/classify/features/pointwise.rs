//! The paper's features that use each point of a patch once (§2.1 and Appendix A).

use std::f32::consts::FRAC_2_PI;

use super::histogram::{BinRange, Histogram, PERCENTILE_RANGE};
use super::surflets::Surflets;
use crate::geometry::{Bounds, Point, compute_distance_squared, compute_quantile, sample_evenly};
use crate::spatial::KdTree;
use crate::util::SortByNumber;

/// Concatenates one histogram for each coordinate of `vectors`.
fn bin_coordinates(patch: &Surflets, vectors: impl Iterator<Item = Point> + Clone) -> Vec<f32> {
    (0..3)
        .flat_map(|axis| {
            patch
                .create_histogram(32, -1.0, 1.0)
                .bin_values(vectors.clone().map(|vector| vector[axis]))
        })
        .collect()
}

/// F.6: the coordinates of the normals.
pub fn extract_normal_directions(patch: &Surflets) -> Vec<f32> {
    bin_coordinates(patch, patch.normals().iter().copied())
}

/// F.8: the coordinates of both principal directions. If `is_weighted`, each direction is
/// multiplied by the magnitude of its curvature.
pub fn extract_curvature_directions(patch: &Surflets, is_weighted: bool) -> Vec<f32> {
    let curvatures = patch.curvatures();
    let bin_directions = |k: usize| {
        let weight_direction = move |(direction, values): (&Point, &[f32; 2])| {
            direction.map(
                |coordinate| if is_weighted { coordinate * values[k].abs() } else { coordinate },
            )
        };
        bin_coordinates(
            patch,
            curvatures.directions[k].iter().zip(&curvatures.values).map(weight_direction),
        )
    };
    [bin_directions(0), bin_directions(1)].concat()
}

/// A.1: the distance from the center of the bounding box.
pub fn extract_centroid_distances(patch: &Surflets) -> Vec<f32> {
    let center = Bounds::from_points(patch.points.iter().copied()).get_center();
    let distances =
        patch.points.iter().map(|&point| compute_distance_squared(point, center).sqrt());
    patch.create_histogram(64, 0.0, 1.0).bin_values(distances)
}

/// A.2: the occupancy of an 8 × 8 × 8 grid over the bounding box.
pub fn extract_cell_counts(patch: &Surflets) -> Vec<f32> {
    let bounds = Bounds::from_points(patch.points.iter().copied());
    let (center, extents) = (bounds.get_center(), bounds.get_side_lengths());
    let compute_cell_index = |point: &Point| {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            (((point[axis] - center[axis]) / extents[axis] * 8.0 + 4.0) as usize).min(7)
        });
        x * 64 + y * 8 + z
    };
    let bin_centers = patch.points.iter().map(|point| compute_cell_index(point) as f32 + 0.5);
    Histogram::new(512, BinRange::Fixed(0.0, 512.0)).bin_values(bin_centers)
}

/// A.3: 32 cluster medians relative to the center of the bounding box, sorted by x.
pub fn extract_k_medians(patch: &Surflets) -> Vec<f32> {
    const CLUSTER_COUNT: usize = 32;
    const ITERATION_COUNT: usize = 6;
    let mut medians: Vec<Point> =
        sample_evenly(patch.points, CLUSTER_COUNT).cycle().take(CLUSTER_COUNT).collect();
    for _ in 0..ITERATION_COUNT {
        let mut clusters = vec![Vec::new(); CLUSTER_COUNT];
        for &point in patch.points {
            let nearest_index = (0..CLUSTER_COUNT)
                .min_by_key(|&k| compute_distance_squared(point, medians[k]).to_bits())
                .unwrap_or(0);
            clusters[nearest_index].push(point);
        }
        for (median, cluster) in
            medians.iter_mut().zip(clusters).filter(|(_, cluster)| !cluster.is_empty())
        {
            *median = std::array::from_fn(|axis| {
                compute_quantile(
                    &mut cluster.iter().map(|point| point[axis]).collect::<Vec<_>>(),
                    0.5,
                )
            });
        }
    }
    medians.sort_by_number(|median| median[0]);
    let center = Bounds::from_points(patch.points.iter().copied()).get_center();
    medians.iter().flat_map(|median| [0, 1, 2].map(|axis| median[axis] - center[axis])).collect()
}

/// A.4: the magnitudes of κ₁ and κ₂.
pub fn extract_principal_curvatures(patch: &Surflets) -> Vec<f32> {
    let curvatures = &patch.curvatures().values;
    (0..2)
        .flat_map(|k| {
            patch
                .create_histogram(64, 0.0, 1.0)
                .bin_values(curvatures.iter().map(|pair| pair[k].abs()))
        })
        .collect()
}

/// A.5, A.6 and A.7: `combine_curvatures` of κ₁ and κ₂.
pub fn extract_curvature_function(
    patch: &Surflets,
    combine_curvatures: fn([f32; 2]) -> f32,
) -> Vec<f32> {
    let values = patch.curvatures().values.iter().copied().map(combine_curvatures);
    Histogram::new(64, PERCENTILE_RANGE).bin_values(values)
}

/// A.8: the differences of κ₁ and κ₂ from those of the nearest neighbor.
pub fn extract_curvature_changes(patch: &Surflets) -> Vec<f32> {
    let (curvatures, tree) = (&patch.curvatures().values, KdTree::new(patch.points));
    let neighbor_indices: Vec<_> = patch
        .points
        .iter()
        .map(|&point| tree.find_k_nearest(point, 2).pop().unwrap_or(0) as usize)
        .collect();
    let bin_differences = |k: usize| {
        let differences = (curvatures.iter().zip(&neighbor_indices))
            .map(|(pair, &neighbor)| (pair[k] - curvatures[neighbor][k]).abs());
        Histogram::new(64, PERCENTILE_RANGE).bin_values(differences)
    };
    [bin_differences(0), bin_differences(1)].concat()
}

/// A.9: Koenderink and van Doorn's shape index, from -1 for a cup to 1 for a cap.
pub fn extract_shape_indices(patch: &Surflets) -> Vec<f32> {
    let shape_indices =
        patch.curvatures().values.iter().map(|[k1, k2]| FRAC_2_PI * (k1 + k2).atan2(k1 - k2));
    patch.create_histogram(64, -1.0, 1.0).bin_values(shape_indices)
}
