//! Recognizes points that lie exactly on their surfaces, as a sample of a CAD model does.
//!
//! A depth camera's terraces and a mesh's facets are exact planes too. But terraces are many and
//! parallel, and facets come with their own noise level.

use super::energy::Energy;
use super::partition::Partition;
use super::region::Region;
use crate::geometry::PrimitiveType;

/// In spacings. No scanner, and no smoothing of a scan, reaches this over a whole face.
const MAX_EXACT_SIGMA: f64 = 0.002;
/// A smaller region could be exact by chance.
const MIN_REGION_SIZE: f64 = 24.0;
/// The exact regions must hold this fraction of the surfels. A scan's filled holes hold less.
const MIN_EXACT_FRACTION: f64 = 0.25;

/// With up to this many regions that hold nearly all surfels, parallel planes are no terraces.
const MAX_PARALLEL_COUNT: usize = 4;

/// The regions that fit exactly, and the fraction of the surfels that they hold.
fn find_exact_regions<'a>(partition: &'a Partition, energy: &Energy) -> (Vec<&'a Region>, f64) {
    let is_exact = |region: &&Region| {
        let max_variance = MAX_EXACT_SIGMA.powi(2) * region.moments.get_mean_area();
        region.moments.surfel_count >= MIN_REGION_SIZE
            && region.fit.variance.max(energy.min_variance) < max_variance
    };
    let regions: Vec<&Region> = partition.regions.iter().filter(is_exact).collect();
    let count: f64 = regions.iter().map(|region| region.moments.count).sum();
    (regions, count / f64::from(partition.cloud.weights.iter().sum::<f32>()))
}

/// Whether a good part of `partition` fits exactly, other than as terraces.
pub(super) fn is_exact(partition: &Partition, energy: &Energy) -> bool {
    let (regions, fraction) = find_exact_regions(partition, energy);
    let is_no_terrace = |region: &&Region| {
        let [normal, first_normal] =
            [*region, regions[0]].map(|region| region.fit.surface.get_origin_normal());
        region.fit.surface.kind != PrimitiveType::Plane || normal.cross(&first_normal).norm() > 0.1
    };
    fraction > MIN_EXACT_FRACTION
        && (regions.len() <= MAX_PARALLEL_COUNT && fraction > 0.98
            || regions.iter().any(is_no_terrace))
}

/// Like [`is_exact`], but also true of a thin plate, whose narrow end faces are not found yet.
pub(super) fn may_be_exact(partition: &Partition, energy: &Energy) -> bool {
    let is_plate = f64::from(partition.cloud.thin_wall_fraction) > MIN_EXACT_FRACTION;
    is_exact(partition, energy)
        || is_plate && find_exact_regions(partition, energy).1 > MIN_EXACT_FRACTION
}
