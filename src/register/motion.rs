//! Rigid motions: their Lie algebra, evenly spread turns, and the best fit to pairs of points.

use nalgebra::{UnitQuaternion, Vector6};

use crate::geometry::{Mat3, Pose, Vec3, random_axes, random_direction};
use crate::util::random::Rng;

/// A motion in se(3): a rotation vector, then a velocity.
pub type Twist = Vector6<f64>;
/// A rotation.
pub type Rotation = UnitQuaternion<f64>;

/// Joins a rotation vector, in radians, and a velocity.
pub fn twist(spin: Vec3, velocity: Vec3) -> Twist {
    Twist::new(spin.x, spin.y, spin.z, velocity.x, velocity.y, velocity.z)
}

/// The motion that a twist makes in unit time.
pub fn exp(twist: &Twist) -> Pose {
    let (spin, velocity) = (twist.xyz(), Vec3::new(twist[3], twist[4], twist[5]));
    let angle = spin.norm().max(1e-4);
    let (sin, cos) = angle.sin_cos();
    let swept = spin.cross(&velocity);
    let shift = velocity
        + swept * ((1.0 - cos) / angle.powi(2))
        + spin.cross(&swept) * ((angle - sin) / angle.powi(3));
    Pose::new(shift, spin)
}

/// The inverse of [`exp`], turning by at most half a turn.
pub fn log(pose: &Pose) -> Twist {
    let (spin, shift) = (pose.rotation.scaled_axis(), pose.translation.vector);
    let angle = spin.norm().max(1e-4);
    let swept = spin.cross(&shift);
    let bend = (1.0 - angle / 2.0 / (angle / 2.0).tan()) / angle.powi(2);
    twist(spin, shift - swept / 2.0 + spin.cross(&swept) * bend)
}

/// A motion that does not turn.
pub fn shift(by: Vec3) -> Pose {
    Pose::new(by, Vec3::zeros())
}

/// A position after the motion. `pose * position` would only turn it.
pub fn moved(pose: &Pose, position: Vec3) -> Vec3 {
    pose.rotation * position + pose.translation.vector
}

/// The rows of a pose's 4 × 4 matrix.
pub fn matrix_rows(pose: &Pose) -> [[f64; 4]; 4] {
    pose.to_homogeneous().transpose().into()
}

/// The matrix as four lines of four numbers, which most tools can paste.
pub fn matrix_text(pose: &Pose) -> String {
    matrix_rows(pose).map(|row| row.map(|entry| (entry + 0.0).to_string()).join(" ")).join("\n")
}

/// A turn of exactly `degrees` about an evenly drawn axis.
pub fn turn_by(degrees: f64, rng: &mut Rng) -> Rotation {
    Rotation::from_scaled_axis(random_direction(rng) * degrees.to_radians())
}

/// Every rotation is as likely as any other.
pub fn any_turn(rng: &mut Rng) -> Rotation {
    let axes = random_axes(rng);
    Rotation::from_basis_unchecked(&[0, 1, 2].map(|i| axes.column(i).into()))
}

/// The 24 rotations of a cube, the identity first. No rotation is over 63° from one of them.
pub fn cube_turns() -> Vec<Rotation> {
    group([Vec3::z() * 90.0, Vec3::x() * 90.0])
}

/// The 60 rotations of an icosahedron, the identity first. None is over 45° from one of them.
pub fn icosahedron_turns() -> Vec<Rotation> {
    let corner = Vec3::new(0.0, 1.0, f64::midpoint(1.0, 5.0_f64.sqrt())).normalize();
    group([corner * 72.0, Vec3::repeat(1.0).normalize() * 120.0])
}

/// Every product of two turns, given as rotation vectors in degrees.
fn group(generators: [Vec3; 2]) -> Vec<Rotation> {
    let generators = generators.map(|turn| Rotation::from_scaled_axis(turn.map(f64::to_radians)));
    let (mut turns, mut next) = (vec![Rotation::identity()], 0);
    while let Some(&from) = turns.get(next) {
        for turn in generators.map(|generator| generator * from) {
            if turns.iter().all(|known| known.dot(&turn).abs() < 0.999) {
                turns.push(turn);
            }
        }
        next += 1;
    }
    turns
}

/// Weighted pairs of points, summed as Kabsch's solution needs them.
#[derive(Default)]
pub struct Pairs {
    weight: f64,
    from: Vec3,
    to: Vec3,
    products: Mat3,
}

impl Pairs {
    /// Adds a pair whose `from` should be moved onto its `to`.
    pub fn add(&mut self, from: Vec3, to: Vec3, weight: f64) {
        self.weight += weight;
        self.from += from * weight;
        self.to += to * weight;
        self.products += to * from.transpose() * weight;
    }

    /// The motion with the least weighted sum of squared gaps; none without pairs.
    pub fn best_motion(&self) -> Option<Pose> {
        let (from, to) = (self.from / self.weight, self.to / self.weight);
        let covariance = self.products / self.weight - to * from.transpose();
        covariance.iter().all(|entry| entry.is_finite()).then_some(())?;
        let svd = covariance.try_svd(true, true, 1e-14, 200)?;
        let (u, v_t) = (svd.u?, svd.v_t?);
        // Without this a flat set of points may come back mirrored.
        let handed = Mat3::from_diagonal(&Vec3::new(1.0, 1.0, (u * v_t).determinant().signum()));
        let turn = Rotation::from_rotation_matrix(&nalgebra::Rotation3::from_matrix_unchecked(
            u * handed * v_t,
        ));
        Some(Pose::from_parts((to - turn * from).into(), turn))
    }
}
