//! Selects the type that an engineer would give a face.
//!
//! On a large face any form error makes a more general primitive statistically significant: a bowed
//! plate fits a cylinder. So the general type must also change the normals noticeably.

use super::energy::get_rank;
use super::options::{SegmentationOptions, TypingOptions};
use super::surface_search::{CURVED_KINDS, Effort, Hints, fit_kind};
use crate::fit::{FitResult, Surfel, SurfelSample};
use crate::geometry::PrimitiveType;

/// The variance is estimated from few surfels, so not all of it is taken off the residuals.
const UNCORRELATED_FRACTION: f64 = 0.8;

/// What is known about a face besides its points.
pub(super) struct TypeContext {
    /// Kinds of a higher rank are not tried.
    pub max_kind: PrimitiveType,
    pub floor_variance: f64,
    /// The part of the residual variance that no surface could remove.
    pub uncorrelated_variance: f64,
    /// By class code.
    pub prior_scores: [f64; 6],
}

/// The simplest fit to `surfels` that no more general one beats.
pub(super) fn select_type(
    surfels: &[Surfel],
    mut hints: Hints,
    context: &TypeContext,
    options: &SegmentationOptions,
) -> Option<FitResult> {
    let TypeContext { max_kind, floor_variance, uncorrelated_variance, prior_scores } = *context;
    let (sample, mut fits) = (SurfelSample::new(surfels), Vec::<FitResult>::new());
    for kind in [PrimitiveType::Plane]
        .into_iter()
        .chain(CURVED_KINDS)
        .filter(|&kind| get_rank(kind) <= get_rank(max_kind))
    {
        if let Some(fitted) = fit_kind(&sample, kind, &hints, f64::INFINITY, Effort::Exhaustive)
            .filter(|_| surfels.len() >= kind.get_degrees_of_freedom())
        {
            hints.surfaces.push(fitted.surface);
            fits.push(fitted);
        }
    }
    let is_significant = |simple: &FitResult, general: &FitResult| {
        let angle =
            sample.compute_normal_difference(&simple.surface, &general.surface).sqrt().asin();
        let noise = UNCORRELATED_FRACTION * uncorrelated_variance.min(general.mse);
        let gain = 0.5 * ((simple.mse - noise) / (general.mse - noise + floor_variance)).ln();
        let prior = prior_scores[general.surface.kind as usize]
            - prior_scores[simple.surface.kind as usize];
        let TypingOptions { min_significance, min_significance_over_plane, prior_weight, .. } =
            options.typing;
        let threshold = if simple.surface.kind == PrimitiveType::Plane {
            min_significance_over_plane
        } else {
            min_significance
        };
        angle.to_degrees() * gain * (prior_weight * prior).exp() > threshold
    };
    let index = (0..fits.len()).find(|&index| {
        let is_beaten = |general: &FitResult| {
            // A sphere is no special case of a cone, so between those the lower error wins.
            let is_rival = (fits[index].surface.kind, general.surface.kind)
                == (PrimitiveType::Sphere, PrimitiveType::Cone);
            is_significant(&fits[index], general) || (is_rival && general.mse < fits[index].mse)
        };
        !fits[index + 1..].iter().any(is_beaten)
    })?;
    let is_adequate = |simple: &&FitResult| {
        simple.surface.kind != PrimitiveType::Sphere && !is_significant(simple, &fits[index])
    };
    Some(*fits[..index].iter().find(is_adequate).unwrap_or(&fits[index]))
}
