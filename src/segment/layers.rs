//! Splits a region that has merged the two sides of a thin wall.

use super::partition::Partition;
use super::region::RegionFit;
use crate::fit::PointSample;
use crate::preprocess::Layers;

/// Well above the 3.5 that [`Layers::separation`] has for uniform noise.
const MIN_SEPARATION: f32 = 4.2;
/// A smaller sample shows two modes by chance.
const MIN_SAMPLE_SIZE: usize = 100;

/// Replaces each region whose residuals have two separate modes with two parallel regions, and
/// returns their number. The summaries are out of date until the next relabelling.
pub(super) fn split_layered_regions(partition: &mut Partition) -> usize {
    let (former_count, mut splits) = (partition.regions.len(), Vec::new());
    for label in 0..former_count {
        let region = &mut partition.regions[label];
        let (RegionFit { surface, .. }, spacing) =
            (region.fit, region.moments.get_mean_area().sqrt());
        let layers = Layers::new(
            &PointSample::from_items(&region.sample, |surfel| surfel.position)
                .compute_distances(&surface),
        );
        if region.sample.len() < MIN_SAMPLE_SIZE
            || layers.separation < MIN_SEPARATION
            || f64::from(layers.distance) < 0.5 * spacing
        {
            splits.push(None);
            continue;
        }
        let [lower, upper] = layers.heights.map(|height| {
            let mut layer = region.clone();
            (layer.fit.surface, layer.fit.variance) = (
                surface.offset_by(height.into()),
                f64::from(layers.distance / layers.separation).powi(2),
            );
            layer.sample.clear();
            layer
        });
        *region = lower;
        splits.push(Some((surface.to_evaluator(), partition.regions.len() as u32)));
        partition.regions.push(upper);
    }
    for (label, surfel) in partition.labels.iter_mut().zip(&partition.cloud.surfels) {
        if let Some(Some((evaluator, upper_label))) = splits.get(*label as usize)
            && evaluator.compute_distance(surfel.position) > 0.0
        {
            *label = *upper_label;
        }
    }
    partition.regions.len() - former_count
}
