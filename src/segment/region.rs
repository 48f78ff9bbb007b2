//! A region as a summary of bounded size. Two summaries merge without access to their points.

use std::ops::Add;

use serde::{Deserialize, Serialize};

use crate::fit::{Surface, Surfel};
use crate::geometry::{
    Mat3, Point, PrimitiveType, Vec3, compute_distance_squared, compute_eigenvalues,
    compute_smallest_eigenpair, to_f64,
};
use crate::preprocess::SurfelCloud;

/// The label of a point that is in no region, or on no face.
pub const UNLABELED: u32 = u32::MAX;

/// Sums over a region's surfels, which determine its least-squares plane exactly.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct RegionMoments {
    /// The sum of the surfels' weights.
    pub count: f64,
    pub surfel_count: f64,
    pub area: f64,
    noise_variance_sum: f64,
    position_sum: Vec3,
    /// The sums of xx, yy, zz, xy, xz and yz.
    position_products: [f64; 6],
    normal_products: [f64; 6],
}

/// A surface, and how well it fits a region.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct RegionFit {
    pub surface: Surface,
    /// The unbiased variance of the distances to `surface`.
    pub variance: f64,
    /// The mean squared sine of the angle between the surfels' normals and the surface's.
    pub normal_error: f64,
}

/// A connected set of surfels with its surface.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Region {
    pub moments: RegionMoments,
    pub fit: RegionFit,
    /// The surfels with the lowest hashes, ascending, so that each prefix is a uniform sample.
    #[serde(with = "crate::util::bytes")]
    pub sample: Vec<Surfel>,
}

impl RegionMoments {
    #[inline]
    pub fn add_surfel(&mut self, cloud: &SurfelCloud, index: usize) {
        let (surfel, weight) = (&cloud.surfels[index], f64::from(cloud.weights[index]));
        let add_products = |sums: &mut [f64; 6], vector: Point| {
            let [x, y, z] = vector.map(f64::from);
            let [u, v, w] = [x * weight, y * weight, z * weight];
            for (sum, product) in sums.iter_mut().zip([u * x, v * y, w * z, u * y, u * z, v * z]) {
                *sum += product;
            }
        };
        self.count += weight;
        self.surfel_count += 1.0;
        self.noise_variance_sum += weight * f64::from(cloud.noise_variances[index]);
        self.area += f64::from(cloud.areas[index]);
        self.position_sum += to_f64(surfel.position) * weight;
        add_products(&mut self.position_products, surfel.position);
        add_products(&mut self.normal_products, surfel.normal);
    }

    /// The mean area per surfel: the square of the spacing.
    pub fn get_mean_area(&self) -> f64 {
        self.area / self.count
    }

    /// The mean variance of the noise in the parts of the scan that the region is in.
    pub fn get_noise_variance(&self) -> f64 {
        self.noise_variance_sum / self.count
    }

    /// The centroid, and a radius about it that contains most of the region.
    pub fn compute_bounding_sphere(&self) -> (Vec3, f64) {
        let centroid = self.position_sum / self.count;
        let variance =
            self.position_products[..3].iter().sum::<f64>() / self.count - centroid.norm_squared();
        (centroid, 1.5 * variance.max(0.0).sqrt())
    }

    #[inline]
    fn compute_mean_product(&self, [xx, yy, zz, xy, xz, yz]: [f64; 6]) -> Mat3 {
        Mat3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz) * self.count.recip()
    }

    /// The positions' centroid and covariance.
    #[inline]
    fn compute_covariance(&self) -> (Vec3, Mat3) {
        let centroid = self.position_sum * self.count.recip();
        (
            centroid,
            self.compute_mean_product(self.position_products) - centroid * centroid.transpose(),
        )
    }

    /// Whether the surfels lie along one line, such as a cable, which any number of surfaces fit.
    pub fn is_collinear(&self) -> bool {
        /// In spacings: the rms offset across a strip that is a third of a spacing wide.
        const MAX_OFFSET: f64 = 0.1;
        compute_eigenvalues(&self.compute_covariance().1)[1]
            < MAX_OFFSET.powi(2) * self.get_mean_area()
    }

    /// The least-squares plane.
    pub fn fit_plane(&self) -> RegionFit {
        let (centroid, covariance) = self.compute_covariance();
        let (mse, normal) = compute_smallest_eigenpair(&covariance);
        RegionFit {
            surface: Surface::new_plane(centroid, normal),
            variance: correct_variance_bias(mse.max(0.0), self.surfel_count, 3),
            normal_error: 1.0
                - normal.dot(&(self.compute_mean_product(self.normal_products) * normal)),
        }
    }
}

impl Add for RegionMoments {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let add_products = |a: [f64; 6], b: [f64; 6]| std::array::from_fn(|i| a[i] + b[i]);
        Self {
            count: self.count + other.count,
            surfel_count: self.surfel_count + other.surfel_count,
            noise_variance_sum: self.noise_variance_sum + other.noise_variance_sum,
            area: self.area + other.area,
            position_sum: self.position_sum + other.position_sum,
            position_products: add_products(self.position_products, other.position_products),
            normal_products: add_products(self.normal_products, other.normal_products),
        }
    }
}

impl Region {
    /// Whether the normal turns so little across the region that any curvature may be form error.
    pub fn is_nearly_flat(&self) -> bool {
        /// In radians.
        const MAX_BEND: f64 = 0.4;
        self.fit.surface.kind != PrimitiveType::Ellipsoid
            && self.fit.surface.compute_max_curvature() * self.moments.area.sqrt() < MAX_BEND
    }

    /// Whether it is a few tight clusters of surfels, as when a scanner at rest repeats its outliers.
    pub fn is_few_clusters(&self) -> bool {
        /// In spacings. Random sampling leaves two thirds of the surfels further from all earlier ones.
        const CLUSTER_RADIUS: f64 = 0.55;
        /// Twice the parameters of an ellipsoid.
        const MAX_CLUSTER_COUNT: usize = 18;
        let max_distance_squared = (CLUSTER_RADIUS.powi(2) * self.moments.get_mean_area()) as f32;
        let mut centers: Vec<Point> = Vec::new();
        for &Surfel { position, .. } in &self.sample {
            if centers
                .iter()
                .all(|&centre| compute_distance_squared(centre, position) > max_distance_squared)
            {
                centers.push(position);
            }
            if centers.len() > MAX_CLUSTER_COUNT {
                return false;
            }
        }
        2 * centers.len() <= self.sample.len()
    }

    /// At most `max_count` surfels of the sample.
    pub fn get_sample(&self, max_count: usize) -> &[Surfel] {
        &self.sample[..self.sample.len().min(max_count)]
    }
}

/// The variance that gives the mean squared residual `mse` after fitting `parameter_count` parameters.
pub(super) fn correct_variance_bias(mse: f64, count: f64, parameter_count: usize) -> f64 {
    mse * count / (count - parameter_count as f64).max(0.5)
}

/// An element of a sample that is ordered by a hash.
pub(super) trait SampleItem: Copy {
    fn get_hash(&self) -> u32;
}

impl SampleItem for Surfel {
    fn get_hash(&self) -> u32 {
        self.hash
    }
}

/// The sample of the union of two sets: the `capacity` lowest hashes of both samples.
pub(super) fn merge_samples<T: SampleItem>(first: &[T], second: &[T], capacity: usize) -> Vec<T> {
    let (mut merged, mut i, mut j) =
        (Vec::with_capacity(capacity.min(first.len() + second.len())), 0, 0);
    while merged.len() < capacity && i < first.len() && j < second.len() {
        let is_first = first[i].get_hash() <= second[j].get_hash();
        merged.push(*if is_first { &first[i] } else { &second[j] });
        (i, j) = (i + usize::from(is_first), j + usize::from(!is_first));
    }
    let remainder = if i < first.len() { &first[i..] } else { &second[j..] };
    merged.extend_from_slice(&remainder[..remainder.len().min(capacity - merged.len())]);
    merged
}
