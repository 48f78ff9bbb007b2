//! Eigenvalues and eigenvectors of symmetric 3 × 3 matrices. [`compute_sorted_eigenpairs`] is the general
//! routine; the others are for inner loops whose time it would dominate.

use std::f64::consts::TAU;

use super::{Mat3, Vec3, build_basis_from_z};

/// The eigenvalues of a symmetric `matrix` in ascending order, from its characteristic cubic.
pub fn compute_eigenvalues(matrix: &Mat3) -> [f64; 3] {
    let mean = matrix.trace() / 3.0;
    let deviator = matrix - Mat3::identity() * mean;
    let radius = (deviator.norm_squared() / 6.0).sqrt();
    if radius == 0.0 {
        return [mean; 3];
    }
    let angle = (deviator.determinant() / (2.0 * radius.powi(3))).clamp(-1.0, 1.0).acos() / 3.0;
    let largest = mean + 2.0 * radius * angle.cos();
    let smallest = mean + 2.0 * radius * (angle + TAU / 3.0).cos();
    [smallest, 3.0 * mean - smallest - largest, largest]
}

/// A unit eigenvector of a symmetric `matrix` for one of its eigenvalues. Its sign is arbitrary.
#[inline]
pub fn compute_eigenvector(matrix: &Mat3, eigenvalue: f64) -> Vec3 {
    let shifted = matrix - Mat3::identity() * eigenvalue;
    let [a, b, c] = [0, 1, 2].map(|column| Vec3::from(shifted.column(column)));
    let select_longest = |vectors: [Vec3; 3]| {
        vectors[Vec3::from(vectors.map(|vector| vector.norm_squared())).imax()]
    };
    // For a repeated eigenvalue the columns are parallel, and any perpendicular is an eigenvector.
    select_longest([a.cross(&b), b.cross(&c), c.cross(&a)])
        .try_normalize(0.0)
        .unwrap_or_else(|| build_basis_from_z(select_longest([a, b, c])).column(0).into())
}

/// The smallest eigenvalue of a positive semidefinite `matrix`, with a unit eigenvector.
#[inline]
pub fn compute_smallest_eigenpair(matrix: &Mat3) -> (f64, Vec3) {
    const MAX_STEP_COUNT: usize = 40;
    let (trace, determinant) = (matrix.trace(), matrix.determinant());
    let minor_sum = (trace * trace - matrix.norm_squared()) / 2.0;
    // From zero, Newton's method rises monotonically to the characteristic cubic's first root.
    let mut root = 0.0;
    for _ in 0..MAX_STEP_COUNT {
        let step = (determinant - root * (minor_sum - root * (trace - root)))
            / (minor_sum - root * (2.0 * trace - 3.0 * root));
        if !step.is_finite() || step <= 1e-5 * root {
            break;
        }
        root += step;
    }
    let eigenvector = compute_eigenvector(matrix, root);
    // The Rayleigh quotient keeps digits that the cubic's root loses.
    (eigenvector.dot(&(matrix * eigenvector)), eigenvector)
}

/// The unit eigenvector of `scatter_matrix` with the smallest eigenvalue. Its sign is arbitrary.
/// Several times faster than [`compute_sorted_eigenpairs`], and as accurate if that eigenvalue is well
/// separated.
pub fn find_least_variance_direction(scatter_matrix: Mat3) -> Vec3 {
    // It is the adjugate's dominant eigenvector, which repeated squaring isolates.
    let [a, b, c] = [0, 1, 2].map(|column| Vec3::from(scatter_matrix.column(column)));
    let mut power = Mat3::from_columns(&[b.cross(&c), c.cross(&a), a.cross(&b)]);
    for _ in 0..6 {
        power *= power.trace().recip();
        power *= power;
    }
    let dominant = Vec3::from(power.column(power.diagonal().imax()));
    let length = dominant.norm();
    if length.is_normal() {
        dominant / length
    } else {
        compute_sorted_eigenpairs(scatter_matrix).1.column(2).into()
    }
}

/// The eigenvalues of a symmetric `matrix` in descending order, and the eigenvectors as the columns
/// of a right-handed basis.
pub fn compute_sorted_eigenpairs(matrix: Mat3) -> (Vec3, Mat3) {
    const MAX_ITERATION_COUNT: usize = 60;
    let is_finite = matrix.iter().all(|entry| entry.is_finite());
    let Some(eigen) =
        is_finite.then(|| matrix.try_symmetric_eigen(1e-15, MAX_ITERATION_COUNT)).flatten()
    else {
        return (Vec3::zeros(), Mat3::identity());
    };
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let [x, y, _] = order.map(|i| eigen.eigenvectors.column(i).into_owned());
    (Vec3::from(order.map(|i| eigen.eigenvalues[i])), Mat3::from_columns(&[x, y, x.cross(&y)]))
}
