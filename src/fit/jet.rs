//! Osculating jets (Cazals and Pouget): a polynomial height z(x, y) fitted to nearby points.

use nalgebra::{Matrix2, SMatrix, SVector, Vector2};
use wide::f32x4;

use crate::geometry::{
    LanePadding, Mat3, Moments, Point, Vec3, Vec3x4, build_basis, pack_points, to_f32, to_f64,
};

/// The exponents of x and y in each term, in ascending order of degree.
const EXPONENTS: [(usize, usize); 15] = [
    (0, 0),
    (1, 0),
    (0, 1),
    (2, 0),
    (1, 1),
    (0, 2),
    (3, 0),
    (2, 1),
    (1, 2),
    (0, 3),
    (4, 0),
    (3, 1),
    (2, 2),
    (1, 3),
    (0, 4),
];

/// A polynomial with `TERMS` terms: 6 for degree two, 10 for three, 15 for four.
#[derive(Clone, Copy)]
pub struct Jet<const TERMS: usize> {
    coefficients: SVector<f64, TERMS>,
    /// The Cholesky factor of the normal equations, and the heights' coefficients in the
    /// orthonormal basis that it defines. Their leading blocks give the fits of lower degree.
    cholesky_factor: SMatrix<f64, TERMS, TERMS>,
    orthonormal_coefficients: SVector<f64, TERMS>,
}

impl<const TERMS: usize> Jet<TERMS> {
    const DEGREE: usize = EXPONENTS[TERMS - 1].0 + EXPONENTS[TERMS - 1].1;

    /// Fits points that lie within a few units of the origin, roughly in the xy plane.
    pub fn fit(points: &[Point]) -> Self {
        // Every entry of the normal equations is a sum of xⁱyʲ or of xⁱyʲz.
        let (mut sums, mut height_sums) = ([[f32x4::ZERO; 9]; 9], [f32x4::ZERO; TERMS]);
        for (Vec3x4 { x, y, z }, weight) in
            pack_points(points, |point| point, LanePadding::RepeatLast)
        {
            let (x_powers, y_powers) =
                (compute_powers::<9>(x, weight), compute_powers::<9>(y, f32x4::ONE));
            for i in 0..=2 * Self::DEGREE {
                for j in 0..=2 * Self::DEGREE - i {
                    sums[i][j] += x_powers[i] * y_powers[j];
                }
            }
            for (height_sum, (i, j)) in height_sums.iter_mut().zip(EXPONENTS) {
                *height_sum += x_powers[i] * y_powers[j] * z;
            }
        }

        // The ridge term covers rounding error, and terms that are linearly dependent on points in
        // a few rows.
        let matrix = SMatrix::<f64, TERMS, TERMS>::from_fn(|a, b| {
            let sum = if a < b {
                0.0
            } else {
                f64::from(
                    sums[EXPONENTS[a].0 + EXPONENTS[b].0][EXPONENTS[a].1 + EXPONENTS[b].1]
                        .reduce_add(),
                )
            };
            if a == b { sum * (1.0 + 2e-6) + 1e-9 } else { sum }
        });
        let cholesky_factor =
            matrix.cholesky().map_or_else(SMatrix::identity, |cholesky| cholesky.unpack());
        let height_sums = SVector::from(height_sums.map(|sum| f64::from(sum.reduce_add())));
        Self::from_factorization(
            cholesky_factor,
            cholesky_factor.solve_lower_triangular_unchecked(&height_sums),
        )
    }

    fn from_factorization(
        cholesky_factor: SMatrix<f64, TERMS, TERMS>,
        orthonormal_coefficients: SVector<f64, TERMS>,
    ) -> Self {
        Self {
            coefficients: cholesky_factor
                .tr_solve_lower_triangular_unchecked(&orthonormal_coefficients),
            cholesky_factor,
            orthonormal_coefficients,
        }
    }

    /// The least-squares fit of at most `degree` to the same points.
    pub fn truncate_to_degree(&self, degree: usize) -> Self {
        let truncate_term = |term: usize, _, coefficient| {
            if EXPONENTS[term].0 + EXPONENTS[term].1 <= degree { coefficient } else { 0.0 }
        };
        Self::from_factorization(
            self.cholesky_factor,
            self.orthonormal_coefficients.map_with_location(truncate_term),
        )
    }

    /// The sum of squares that the terms of `degree` explain in addition to all lower degrees.
    pub fn compute_explained_squares(&self, degree: usize) -> f64 {
        (0..TERMS)
            .filter(|&t| EXPONENTS[t].0 + EXPONENTS[t].1 == degree)
            .map(|t| self.orthonormal_coefficients[t].powi(2))
            .sum()
    }

    /// Each point's signed distance from the jet, and the jet's unit normal there, towards +z.
    pub fn compute_residuals(&self, points: &[Point]) -> Vec<(f32, Point)> {
        let coefficients: [f32; TERMS] = std::array::from_fn(|t| self.coefficients[t] as f32);
        let mut residuals = Vec::with_capacity(points.len() + 3);
        for (Vec3x4 { x, y, z }, _) in pack_points(points, |point| point, LanePadding::RepeatLast) {
            let (x_powers, y_powers) =
                (compute_powers::<5>(x, f32x4::ONE), compute_powers::<5>(y, f32x4::ONE));
            let (mut height, mut gradient) =
                (f32x4::ZERO, Vec3x4 { z: f32x4::ONE, ..Vec3x4::default() });
            for (&coefficient, (i, j)) in coefficients.iter().zip(EXPONENTS) {
                height += x_powers[i] * y_powers[j] * coefficient;
                gradient.x -=
                    x_powers[i.saturating_sub(1)] * y_powers[j] * (coefficient * i as f32);
                gradient.y -=
                    x_powers[i] * y_powers[j.saturating_sub(1)] * (coefficient * j as f32);
            }
            let inverse_norm = f32x4::ONE / gradient.norm_squared().sqrt();
            let (distances, normals) =
                (((z - height) * inverse_norm).to_array(), gradient * inverse_norm);
            residuals.extend((0..4).map(|lane| (distances[lane], normals.get_lane(lane))));
        }
        residuals.truncate(points.len());
        residuals
    }

    /// Principal curvatures above the origin, largest first and positive where the surface bends
    /// away from z; and their directions and the normal, as columns.
    pub fn compute_principal_curvatures(&self) -> ([f64; 2], Mat3) {
        let c = &self.coefficients;
        let slope = Vector2::new(c[1], c[2]);
        let normal_length = (1.0 + slope.norm_squared()).sqrt();
        // In axes made orthonormal on the tangent plane, the Weingarten map is symmetric.
        let to_plane = Matrix2::identity()
            - slope * slope.transpose() / (normal_length * (1.0 + normal_length));
        let weingarten =
            to_plane * Matrix2::new(2.0 * c[3], c[4], c[4], 2.0 * c[5]) * to_plane / -normal_length;
        let (mean, half_difference) = (
            weingarten.trace() / 2.0,
            ((weingarten.m11 - weingarten.m22) / 2.0).hypot(weingarten.m12),
        );
        let angle = (2.0 * weingarten.m12).atan2(weingarten.m11 - weingarten.m22) / 2.0;
        let first_direction = to_plane * Vector2::new(angle.cos(), angle.sin());
        (
            [mean + half_difference, mean - half_difference],
            build_basis(
                Vec3::new(-c[1], -c[2], 1.0),
                first_direction.push(first_direction.dot(&slope)),
            ),
        )
    }

    /// The cubic terms' coefficients of u³, u²v, uv² and v³, where u runs along `direction`.
    pub fn compute_cubic_coefficients(&self, direction: Vector2<f64>) -> [f64; 4] {
        let (u, v) = (direction, Vector2::new(-direction.y, direction.x));
        let c = &self.coefficients;
        // The symmetric trilinear form of the cubic.
        let evaluate_form = |p: Vector2<f64>, q: Vector2<f64>, r: Vector2<f64>| {
            c[6] * p.x * q.x * r.x
                + c[7] * (p.x * q.x * r.y + p.x * q.y * r.x + p.y * q.x * r.x) / 3.0
                + c[8] * (p.x * q.y * r.y + p.y * q.x * r.y + p.y * q.y * r.x) / 3.0
                + c[9] * p.y * q.y * r.y
        };
        [
            evaluate_form(u, u, u),
            3.0 * evaluate_form(u, u, v),
            3.0 * evaluate_form(u, v, v),
            evaluate_form(v, v, v),
        ]
    }
}

#[inline(always)]
fn compute_powers<const COUNT: usize>(base: f32x4, first: f32x4) -> [f32x4; COUNT] {
    let mut powers = [first; COUNT];
    for i in 1..COUNT {
        powers[i] = powers[i - 1] * base;
    }
    powers
}

/// A jet over the least-squares plane of points with any position and scale.
pub struct LocalJet<const TERMS: usize> {
    pub jet: Jet<TERMS>,
    /// The points along their principal axes, in units of `radius`.
    pub local_points: Vec<Point>,
    pub moments: Moments,
    pub radius: f64,
}

impl<const TERMS: usize> LocalJet<TERMS> {
    /// Transforms `points` to their principal axes, scales them to unit radius, and fits the jet.
    pub fn fit(points: &[Point]) -> Self {
        let moments = Moments::from_points(points.iter().copied());
        let radius = moments.compute_rms_radius().max(f64::MIN_POSITIVE);
        let to_local = moments.axes.transpose() / radius;
        let local: Vec<_> =
            points.iter().map(|&point| to_f32(to_local * (to_f64(point) - moments.mean))).collect();
        Self { jet: Jet::fit(&local), local_points: local, moments, radius }
    }

    /// Each point's signed distance from the jet, in the input's unit.
    pub fn compute_residuals(&self) -> Vec<f32> {
        self.jet
            .compute_residuals(&self.local_points)
            .iter()
            .map(|(residual, _)| residual * self.radius as f32)
            .collect()
    }

    /// The jet's normal at each point, in the input's coordinates.
    pub fn compute_normals(&self) -> Vec<Vec3> {
        self.jet
            .compute_residuals(&self.local_points)
            .iter()
            .map(|&(_, normal)| self.moments.axes * to_f64(normal))
            .collect()
    }
}
