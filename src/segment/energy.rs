//! The energy that segmentation minimizes.
//!
//! A region of n surfels with residual variance σ² and normal errors θ has the energy
//!
//! ```text
//! n [½ ln(σ² + floor) + normal_cost · mean(sin²θ) + type_cost · rank − β ln n] + parameter_cost · dof
//! ```
//!
//! The first term is the negative log-likelihood under the region's own variance, so no noise level
//! is assumed. The size reward β sets the tolerance for form error: two equal regions merge while
//! σ grows by less than a factor of 2^β. The floor keeps artefacts that fit too well from winning.
//! A partition's energy is the sum over its regions. `merge_criteria.rs` adds what depends on how two
//! regions meet, and `relabel.rs` minimizes the same terms for single surfels.

use super::options::{EnergyOptions, SegmentationOptions};
use super::region::{Region, RegionFit, RegionMoments};
use crate::geometry::PrimitiveType;

/// The energy function of one tile.
#[derive(Clone, Copy)]
pub(super) struct Energy<'a> {
    pub options: &'a SegmentationOptions,
    /// β.
    pub size_reward: f64,
    normal_cost: f64,
    /// Whether the points are known to lie exactly on their surfaces.
    pub is_exact: bool,
    /// The error of arithmetic and tessellation, below which no variance is meaningful.
    pub min_variance: f64,
}

impl<'a> Energy<'a> {
    pub fn new(options: &'a SegmentationOptions, min_variance: f64) -> Self {
        let EnergyOptions { size_reward, normal_cost, .. } = options.energy;
        Self { options, size_reward, normal_cost, is_exact: false, min_variance }
    }

    /// For points that lie exactly on their surfaces.
    pub fn for_exact_data(self) -> Self {
        let EnergyOptions { exact_size_reward, exact_normal_cost, .. } = self.options.energy;
        Self {
            size_reward: exact_size_reward,
            normal_cost: exact_normal_cost,
            is_exact: true,
            ..self
        }
    }

    /// For surfels whose neighborhoods span several faces.
    pub fn without_normals(self) -> Self {
        Self { normal_cost: 0.0, ..self }
    }

    /// Whether normals have their full weight, and so are trusted to initialize a fit.
    pub fn uses_normals(&self) -> bool {
        self.normal_cost >= self.options.energy.normal_cost
    }

    /// In spacings.
    pub fn get_noise_floor(&self) -> f64 {
        if self.is_exact {
            self.options.energy.exact_noise_floor
        } else {
            self.options.energy.noise_floor
        }
    }

    pub fn with_size_reward(self, size_reward: f64) -> Self {
        Self { size_reward, ..self }
    }

    /// The energy of one region.
    pub fn compute_energy(&self, moments: &RegionMoments, fit: &RegionFit) -> f64 {
        self.compute_misfit(moments, fit) - self.compute_reward(moments.count)
    }

    /// The energy without the size reward.
    pub fn compute_misfit(&self, moments: &RegionMoments, fit: &RegionFit) -> f64 {
        let likelihood_term = 0.5 * self.compute_total_variance(moments, fit.variance).ln();
        moments.count * (likelihood_term + self.normal_cost * fit.normal_error)
            + self.compute_complexity_cost(moments.count, fit.surface.kind)
    }

    /// The terms that depend only on the surface's `kind` and the surfel `count`.
    pub fn compute_complexity_cost(&self, count: f64, kind: PrimitiveType) -> f64 {
        count * self.options.energy.type_cost * get_rank(kind)
            + self.options.energy.parameter_cost * kind.get_degrees_of_freedom() as f64
    }

    pub fn compute_reward(&self, count: f64) -> f64 {
        self.size_reward * count * count.ln()
    }

    /// `variance` with the floors for the surrounding noise and for the spacing.
    pub fn compute_total_variance(&self, moments: &RegionMoments, variance: f64) -> f64 {
        let fraction = if self.is_exact { 0.0 } else { self.options.energy.ambient_noise_fraction };
        let ambient = fraction.powi(2) * moments.get_noise_variance();
        // A smooth maximum, which leaves a variance above the ambient one nearly as it is.
        (variance * variance + ambient * ambient).sqrt() + self.compute_min_variance(moments)
    }

    /// The floor for the spacing, rounding and arithmetic.
    pub fn compute_min_variance(&self, moments: &RegionMoments) -> f64 {
        self.get_noise_floor().powi(2) * moments.get_mean_area() + self.min_variance
    }

    /// The total variance of `region` about its own surface.
    pub fn compute_region_variance(&self, region: &Region) -> f64 {
        self.compute_total_variance(&region.moments, region.fit.variance)
    }

    /// Whether the residual of `region` is far below the floors, as only an artefact's is in a scan.
    pub fn is_below_floor(&self, region: &Region) -> bool {
        region.fit.variance < 0.3 * self.compute_total_variance(&region.moments, 0.0)
    }
}

/// How unusual a type is among manufactured faces. A sphere has fewer parameters than a cylinder,
/// but a narrow band that both fit is nearly always a cylinder.
pub(super) fn get_rank(kind: PrimitiveType) -> f64 {
    match kind {
        PrimitiveType::Plane => 0.0,
        PrimitiveType::Cylinder => 2.0,
        PrimitiveType::Sphere | PrimitiveType::Cone => 3.0,
        PrimitiveType::Torus => 4.0,
        PrimitiveType::Ellipsoid => 5.0,
    }
}
