//! The mean and principal axes of a set of points.

use super::{Mat3, Point, Vec3, compute_sorted_eigenpairs, to_f64};

/// The mean and the principal components of a set of points.
pub struct Moments {
    pub mean: Vec3,
    /// Variance along each axis, largest first.
    pub variances: Vec3,
    /// The principal axes, as right-handed columns. The third is the least-squares plane's normal.
    pub axes: Mat3,
}

impl Moments {
    /// If `points` is empty, the mean and the variances are zero.
    pub fn from_points(points: impl IntoIterator<Item = Point>) -> Self {
        // Summing offsets from the first point avoids cancellation if the origin is distant.
        let mut points = points.into_iter().map(to_f64).peekable();
        let first = points.peek().copied().unwrap_or_default();
        let (mut count, mut sum, mut products) = (0.0_f64, Vec3::zeros(), Mat3::zeros());
        for point in points {
            let offset = point - first;
            count += 1.0;
            sum += offset;
            products += offset * offset.transpose();
        }
        let mean = sum / count.max(1.0);
        let (variances, axes) =
            compute_sorted_eigenpairs(products / count.max(1.0) - mean * mean.transpose());
        Self { mean: first + mean, variances: variances.map(|v| v.max(0.0)), axes }
    }

    /// The unit normal of the least-squares plane. Its sign is arbitrary.
    pub fn get_normal(&self) -> Vec3 {
        self.axes.column(2).into()
    }

    /// Root mean square distance from the mean.
    pub fn compute_rms_radius(&self) -> f64 {
        self.variances.sum().sqrt()
    }
}

/// The sum of v·vᵀ over `vectors`.
pub fn compute_scatter_matrix(vectors: impl IntoIterator<Item = Vec3>) -> Mat3 {
    vectors.into_iter().map(|vector| vector * vector.transpose()).sum()
}
