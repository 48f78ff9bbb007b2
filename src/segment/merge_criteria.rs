//! The conditions under which adjacent regions merge.

use super::agglomeration::{MergeCriterion, Schedule};
use super::energy::Energy;
use super::partition::SAMPLE_CAPACITY;
use super::region::{Region, RegionFit, RegionMoments, merge_samples};
use super::surface_search::{Effort, Hints, find_best_fit};
use crate::fit::{PointSample, Surface, Surfel, SurfelSample};

/// A union's variance is at least this fraction of its parts', allowing for the sample.
const MIN_POOLED_FRACTION: f64 = 0.8;
/// The surfels on which a merge is evaluated. They give its rms residual to a tenth.
const UNION_SAMPLE_SIZE: usize = 64;
/// A merge that this β pays for is within the noise, so no other partner could be much better.
const MAX_IMMEDIATE_SIZE_REWARD: f64 = 0.2;
/// Above this ratio of sizes, the smaller region would hardly change the larger one's surface.
const MAX_REFIT_SIZE_RATIO: f64 = 6.0;

/// Merges regions as planes, from their moments alone, while that lowers the energy.
pub(super) struct PlanarMerge<'a>(pub Energy<'a>);

/// Merges regions into any primitive. It looks past merges that raise the energy, since a large
/// face with form error may become favourable only as a whole.
pub(super) struct PrimitiveMerge<'a>(pub Energy<'a>);

/// Merges smoothly joined regions if one primitive has nearly the same normals as their own
/// surfaces. The samples' normals must be those of the regions' surfaces.
pub(super) struct TangentMerge<'a>(pub Energy<'a>);

/// Merges every pair that it is given.
pub(super) struct ForcedMerge<'a>(pub Energy<'a>);

/// The increase of the misfit, and of the size reward, when two regions merge with this `fit`.
fn compute_merge_terms(energy: &Energy, parts: [&Region; 2], fit: &RegionFit) -> (f64, f64) {
    let moments = parts[0].moments + parts[1].moments;
    let misfits = parts.map(|part| energy.compute_misfit(&part.moments, &part.fit));
    let rewards = parts.map(|part| energy.compute_reward(part.moments.count));
    (
        energy.compute_misfit(&moments, fit) - misfits[0] - misfits[1],
        energy.compute_reward(moments.count) - rewards[0] - rewards[1],
    )
}

/// The fit of the union of two regions, from at most `sample_size` surfels.
pub(super) fn fit_union(
    energy: &Energy,
    larger: &Region,
    smaller: &Region,
    sample_size: usize,
) -> RegionFit {
    let moments = larger.moments + smaller.moments;
    let blend = |of_larger: f64, of_smaller: f64| {
        of_larger + (of_smaller - of_larger) * smaller.moments.count / moments.count
    };
    if larger.moments.count > MAX_REFIT_SIZE_RATIO * smaller.moments.count {
        let (sample, surface) =
            (SurfelSample::new(smaller.get_sample(sample_size / 2)), larger.fit.surface);
        return RegionFit {
            surface,
            variance: blend(larger.fit.variance, sample.points.evaluate_fit(surface).mse),
            normal_error: blend(larger.fit.normal_error, sample.compute_normal_error(&surface)),
        };
    }
    let sample = merge_samples(&larger.sample, &smaller.sample, sample_size);
    let hints = Hints::from_surfaces([larger.fit.surface, smaller.fit.surface]);
    let min_variance = MIN_POOLED_FRACTION * blend(larger.fit.variance, smaller.fit.variance);
    find_best_fit(energy, &sample, &moments, hints, min_variance, Effort::Quick)
}

/// The mean and the variance of the signed distances of `region` from `surface`.
fn measure_offset(region: &Region, surface: &Surface) -> (f64, f64) {
    let sample =
        PointSample::from_items(region.get_sample(UNION_SAMPLE_SIZE), |surfel| surfel.position);
    let mean = f64::from(sample.compute_distances(surface).iter().sum::<f32>())
        / sample.get_point_count() as f64;
    (mean, sample.evaluate_fit(*surface).mse - mean * mean)
}

impl MergeCriterion for PlanarMerge<'_> {
    const REFIT_GROWTH: f64 = 3.0;

    fn estimate_priority(&self, larger: &Region, smaller: &Region) -> Option<f64> {
        let fit = (larger.moments + smaller.moments).fit_plane();
        let (misfit, reward) = compute_merge_terms(&self.0, [larger, smaller], &fit);
        (misfit < reward).then_some(misfit)
    }

    fn evaluate_merge(
        &self,
        larger: &Region,
        smaller: &Region,
        _crease_cost: f64,
    ) -> Option<(Schedule, RegionFit)> {
        Some((Schedule::Immediately, (larger.moments + smaller.moments).fit_plane()))
    }
}

impl MergeCriterion for PrimitiveMerge<'_> {
    const REFIT_GROWTH: f64 = 1.15;

    /// Small and nearly parallel regions first.
    fn estimate_priority(&self, larger: &Region, smaller: &Region) -> Option<f64> {
        let [a, b] = [larger, smaller].map(|region| region.fit.surface.get_origin_normal());
        Some(smaller.moments.count * (0.02 + a.cross(&b).norm_squared()))
    }

    fn evaluate_merge(
        &self,
        larger: &Region,
        smaller: &Region,
        crease_cost: f64,
    ) -> Option<(Schedule, RegionFit)> {
        let fit = fit_union(&self.0, larger, smaller, UNION_SAMPLE_SIZE);
        let (misfit, reward) = compute_merge_terms(&self.0, [larger, smaller], &fit);
        let misfit = misfit + crease_cost + self.compute_degradation_cost([larger, smaller], &fit);
        let required_size_reward = self.0.size_reward * misfit / reward;
        let schedule = if required_size_reward < MAX_IMMEDIATE_SIZE_REWARD {
            Schedule::Immediately
        } else if misfit < reward {
            Schedule::Favorable(misfit)
        } else {
            Schedule::Speculative(required_size_reward)
        };
        (misfit < self.0.options.merging.lookahead * reward).then_some((schedule, fit))
    }

    fn refit_region(&self, region: &Region) -> RegionFit {
        let (sample, hints) =
            (region.get_sample(SAMPLE_CAPACITY), Hints::from_surfaces([region.fit.surface]));
        find_best_fit(
            &self.0,
            sample,
            &region.moments,
            hints,
            0.5 * region.fit.variance,
            Effort::Quick,
        )
    }

    /// The part of the size reward that tolerates form error. A crease is design, not form error.
    fn compute_crease_cost(&self, larger: &Region, smaller: &Region) -> f64 {
        let tolerance =
            self.0.with_size_reward(self.0.size_reward - self.0.options.energy.initial_size_reward);
        let [a, b] = [larger.moments.count, smaller.moments.count];
        tolerance.compute_reward(a + b) - tolerance.compute_reward(a) - tolerance.compute_reward(b)
    }

    fn compute_degradation_cost(&self, parts: [&Region; 2], fit: &RegionFit) -> f64 {
        /// Per surfel and e-fold of excess growth. It outweighs the reward of all but huge partners.
        const COST: f64 = 3.0;
        /// In surfels. A region this small has half the protection, since it may fit well by chance.
        const CHANCE_SIZE: f64 = 100.0;
        let compute_cost = |part: &Region| {
            let growth = (self.0.compute_total_variance(&part.moments, fit.variance)
                / self.0.compute_region_variance(part))
            .sqrt();
            let count = part.moments.count;
            COST * count * count / (count + CHANCE_SIZE)
                * (growth / self.0.options.merging.max_sigma_growth).max(1.0).ln()
        };
        parts.into_iter().filter(|part| !self.0.is_below_floor(part)).map(compute_cost).sum()
    }

    fn compute_energy(&self, moments: &RegionMoments, fit: &RegionFit) -> f64 {
        let energy = self.0.compute_energy(moments, fit);
        // The reward would otherwise let a volume of clutter pass as one thick surface.
        if self.0.is_exact || fit.normal_error < self.0.options.merging.max_normal_error {
            energy
        } else {
            energy + 10.0 * moments.count
        }
    }
}

impl MergeCriterion for TangentMerge<'_> {
    const REFIT_GROWTH: f64 = 1.15;

    fn evaluate_merge(
        &self,
        larger: &Region,
        smaller: &Region,
        _crease_cost: f64,
    ) -> Option<(Schedule, RegionFit)> {
        const SAMPLE_SIZE: usize = 128;
        let fit = fit_union(&self.0, larger, smaller, SAMPLE_SIZE);
        let compute_error =
            |sample: &[Surfel]| SurfelSample::new(sample).compute_normal_error(&fit.surface);
        let error = compute_error(larger.get_sample(SAMPLE_SIZE))
            .max(compute_error(smaller.get_sample(SAMPLE_SIZE)));
        // The two sides of a thin wall have the same normals too, but lie at different offsets.
        let [(first_offset, first_variance), (second_offset, second_variance)] =
            [larger, smaller].map(|part| measure_offset(part, &fit.surface));
        let variance = first_variance.max(second_variance)
            + self.0.compute_total_variance(&smaller.moments, 0.0);
        let limits = &self.0.options.merging;
        let is_level = (first_offset - second_offset).powi(2)
            <= limits.max_tangent_gap_sigmas.powi(2) * variance;
        (is_level && error < limits.max_tangent_deviation.sin().powi(2))
            .then_some((Schedule::Favorable(error), fit))
    }

    fn refit_region(&self, region: &Region) -> RegionFit {
        PrimitiveMerge(self.0).refit_region(region)
    }
}

impl MergeCriterion for ForcedMerge<'_> {
    const REFIT_GROWTH: f64 = f64::INFINITY;

    fn evaluate_merge(
        &self,
        larger: &Region,
        smaller: &Region,
        _crease_cost: f64,
    ) -> Option<(Schedule, RegionFit)> {
        Some((Schedule::Immediately, fit_union(&self.0, larger, smaller, SAMPLE_CAPACITY)))
    }
}
