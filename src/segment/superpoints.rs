//! Covers unlabelled surfels with superpoints: planar regions of one neighborhood each.

use super::energy::Energy;
use super::partition::Partition;
use super::region::{Region, RegionMoments, UNLABELED};

/// A seed needs this many unlabelled neighbors, so that its plane has spare degrees of freedom.
const MIN_FREE_NEIGHBOR_COUNT: usize = 8;
/// A seed with fewer neighbors that have it as a neighbor too is an outlier near a surface.
const MIN_MUTUAL_NEIGHBOR_COUNT: usize = 4;

/// Appends the superpoints to the regions of `partition`, flattest first. They have no samples.
pub(super) fn add_superpoints(partition: &mut Partition, energy: &Energy) {
    let (cloud, first_label) = (partition.cloud, partition.regions.len() as u32);
    let mut seeds: Vec<(u16, u32)> = (cloud.hash_order.iter())
        .filter(|&&index| partition.get_label(index) == UNLABELED)
        .map(|&index| {
            let flatness = cloud.plane_variances[index as usize] / cloud.areas[index as usize];
            ((flatness.to_bits() >> 20) as u16, index)
        })
        .collect();
    radsort::sort_by_key(&mut seeds, |seed| seed.0);
    let mut members = Vec::new();
    for &(_, seed) in &seeds {
        if partition.get_label(seed) != UNLABELED {
            continue;
        }
        members.clear();
        let neighbors = cloud.graph.get_neighbors(seed).iter().copied();
        members.extend(
            neighbors.filter(|&other| other != seed && partition.get_label(other) == UNLABELED),
        );
        let is_mutual = |other: &&u32| cloud.graph.get_neighbors(**other).contains(&seed);
        let neighbor_count =
            cloud.graph.get_neighbors(seed).iter().filter(|&&other| other != seed).count();
        if members.len() < MIN_FREE_NEIGHBOR_COUNT.min(neighbor_count.max(5))
            || members.iter().filter(is_mutual).nth(MIN_MUTUAL_NEIGHBOR_COUNT - 1).is_none()
        {
            continue;
        }
        members.push(seed);
        let mut moments = RegionMoments::default();
        members.iter().for_each(|&index| moments.add_surfel(cloud, index as usize));
        let fit = moments.fit_plane();
        if fit.variance
            <= energy.options.merging.max_superpoint_thickness.powi(2) * moments.area
                / moments.surfel_count
        {
            members.iter().for_each(|&index| {
                partition.labels[index as usize] = partition.regions.len() as u32
            });
            partition.regions.push(Region { moments, fit, sample: Vec::new() });
        }
    }
    attach_remaining_surfels(partition, energy, first_label);
}

/// Adds each unlabelled surfel to the nearest plane among the adjacent superpoints, if it fits.
fn attach_remaining_surfels(partition: &mut Partition, energy: &Energy, first_label: u32) {
    /// A superpoint's variance is estimated from few surfels, so the gate is wide.
    const MAX_SIGMAS: f64 = 5.0;
    let cloud = partition.cloud;
    let planes: Vec<([f32; 4], f32)> = (partition.regions[first_label as usize..].iter())
        .map(|Region { moments, fit, .. }| {
            let max_distance =
                MAX_SIGMAS * energy.compute_total_variance(moments, fit.variance).sqrt();
            (fit.surface.get_tangent_plane(), max_distance as f32)
        })
        .collect();
    let find_nearest_plane = |index: u32| {
        let [x, y, z] = cloud.get_position(index);
        let measure = |label: u32| {
            let ([a, b, c, d], max_distance) =
                planes.get(label.wrapping_sub(first_label) as usize)?;
            let distance = (a * x + b * y + c * z + d).abs();
            (distance < *max_distance).then_some((distance.to_bits(), label))
        };
        Some((
            index,
            partition.get_neighbor_labels(index)[..8]
                .iter()
                .filter_map(|&label| measure(label))
                .min()?
                .1,
        ))
    };
    let unlabeled =
        (0..cloud.surfels.len() as u32).filter(|&index| partition.get_label(index) == UNLABELED);
    for (index, label) in unlabeled.filter_map(find_nearest_plane).collect::<Vec<_>>() {
        partition.labels[index as usize] = label;
        let moments = &mut partition.regions[label as usize].moments;
        moments.add_surfel(cloud, index as usize);
    }
    for region in &mut partition.regions[first_label as usize..] {
        region.fit = region.moments.fit_plane();
    }
}
