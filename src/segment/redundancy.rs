//! Removes regions that their larger neighbors already explain, such as slivers along an edge.

use super::energy::Energy;
use super::partition::Partition;
use super::region::Region;
use crate::fit::PointSample;
use crate::util::SortByNumber;

/// The explained fraction is estimated to about 0.05 from this many surfels.
const SAMPLE_SIZE: usize = 64;

/// Leaves the surfels of redundant regions unlabelled, and returns the number of those regions.
pub(super) fn remove_redundant_regions(partition: &mut Partition, energy: &Energy) -> usize {
    let (regions, adjacency) = (&partition.regions, partition.find_adjacency_lists());
    let mut order: Vec<usize> = (0..regions.len()).collect();
    order.sort_by_number(|&index| -regions[index].moments.count);
    let mut is_retained = vec![false; regions.len()];
    for index in order {
        let sample = PointSample::from_items(regions[index].get_sample(SAMPLE_SIZE), |surfel| {
            surfel.position
        });
        let max_sigma = compute_max_explaining_sigma(&regions[index], energy);
        let mut is_explained = vec![false; sample.get_point_count()];
        for larger in adjacency[index]
            .iter()
            .filter(|&&other| is_retained[other as usize])
            .map(|&other| &regions[other as usize])
        {
            let sigma = energy.compute_region_variance(larger).sqrt().min(max_sigma) as f32;
            for (is_explained, distance) in
                is_explained.iter_mut().zip(sample.compute_distances(&larger.fit.surface))
            {
                *is_explained |= distance.abs() < energy.options.labeling.redundant_sigmas * sigma;
            }
        }
        let explained_count = is_explained.iter().filter(|&&is_explained| is_explained).count();
        is_retained[index] = (explained_count as f32)
            < energy.options.labeling.redundant_fraction * sample.get_point_count() as f32;
    }
    partition.retain_regions(&is_retained);
    is_retained.len() - partition.regions.len()
}

/// A rough neighbor does not explain a precise region, unless that is precise by chance.
fn compute_max_explaining_sigma(region: &Region, energy: &Energy) -> f64 {
    const MAX_SIGMA_RATIO: f64 = 1.8;
    /// In surfels. The ratio doubles for a region this small, which was selected for fitting well.
    const CHANCE_SIZE: f64 = 100.0;
    if energy.is_below_floor(region) {
        return f64::INFINITY;
    }
    energy.compute_region_variance(region).sqrt()
        * MAX_SIGMA_RATIO
        * (1.0 + CHANCE_SIZE / region.moments.count)
}
