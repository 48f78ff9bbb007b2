//! Patches that resemble those of real scans. Each covers the unit ball about the origin, with
//! random curvature, noise, density, sensor type, scan borders, edges and outliers.

use std::f64::consts::{PI, TAU};

use nalgebra::Rotation3;

use super::sensor::{SCAN_BOUNDS, Sensor, add_random_waves};
use crate::fit::{MIN_PATCH_POINT_COUNT, PatchFits};
use crate::geometry::{
    Class, Point, PrimitiveType, Shape, Vec3, build_basis, sample_gaussian_offset,
    sample_unit_vector,
};
use crate::simulate::scanner::TrimmedPrimitive;
use crate::util::random::{RandomSampling, Rng};

/// Planes and cylinders are more common in manufactured parts. Their higher prior makes the
/// classifier prefer them for an ambiguous patch.
const TYPE_PROBABILITIES: [(PrimitiveType, f64); 6] = [
    (PrimitiveType::Plane, 0.19),
    (PrimitiveType::Cylinder, 0.22),
    (PrimitiveType::Cone, 0.15),
    (PrimitiveType::Sphere, 0.15),
    (PrimitiveType::Ellipsoid, 0.13),
    (PrimitiveType::Torus, 0.16),
];
const UNKNOWN_PROBABILITY: f64 = 0.27;
/// The probability of replacing a cone, torus or ellipsoid by a cylinder if the sensor has
/// spatially correlated error. That error makes cylinders appear tapered or bent far more often
/// than real parts are.
const CYLINDER_SUBSTITUTION_PROBABILITY: f64 = 0.7;
/// The probability that a patch lies on the border of its scan.
const BORDER_PROBABILITY: f64 = 0.25;

/// Returns the true class and the points of a random patch.
pub fn generate_patch(rng: &mut Rng) -> (Class, Vec<Point>) {
    let class = (!rng.sample_bernoulli(UNKNOWN_PROBABILITY)).then(|| sample_primitive_type(rng));
    loop {
        let sensor = Sensor::new_random(rng);
        let generalizes_cylinder = matches!(
            class,
            Some(PrimitiveType::Cone | PrimitiveType::Torus | PrimitiveType::Ellipsoid)
        );
        let is_substituted = sensor.correlated_sigma > 0.0
            && generalizes_cylinder
            && rng.sample_bernoulli(CYLINDER_SUBSTITUTION_PROBABILITY);
        let class = if is_substituted { Some(PrimitiveType::Cylinder) } else { class };
        let mut positions = match class {
            Some(primitive_type) => {
                scan_shape(&sensor, sample_shape(&sensor, primitive_type, rng), rng)
            }
            None => scan_non_primitive(&sensor, rng),
        };
        if rng.sample_bernoulli(BORDER_PROBABILITY) {
            crop_at_border(&mut positions, rng);
        }
        let points = sensor.finalize_points(positions, rng);
        // Labeling an edge or a bump that is below the noise as "unknown" would add label noise.
        let exceeds_noise = |points: &[Point]| {
            PatchFits::from_patch(points).compute_best_fit_sigma() > sensor.compute_max_residual()
        };
        if points.len() >= MIN_PATCH_POINT_COUNT + 8 && (class.is_some() || exceeds_noise(&points))
        {
            return (class, points);
        }
    }
}

fn sample_primitive_type(rng: &mut Rng) -> PrimitiveType {
    let mut remainder = rng.sample_uniform(0.0, 1.0);
    let sampled = TYPE_PROBABILITIES.into_iter().find(|(_, probability)| {
        remainder -= probability;
        remainder < 0.0
    });
    sampled.map_or(PrimitiveType::Plane, |(primitive_type, _)| primitive_type)
}

/// Samples a surface through the origin with its normal along z. Its curvature is large enough to
/// be detectable above the noise of `sensor`.
fn sample_shape(sensor: &Sensor, primitive_type: PrimitiveType, rng: &mut Rng) -> Shape {
    let total_sigma = sensor.noise_sigma + 2.0 * sensor.correlated_sigma;
    let max_radius = (0.015 * (sensor.point_count as f64).sqrt() / total_sigma).clamp(1.3, 30.0);
    let radius = rng.sample_log_uniform(0.9, max_radius);
    let (point, axis) = (Vec3::zeros(), Vec3::z());
    let (shape, surface_point) = match primitive_type {
        PrimitiveType::Plane => (Shape::Plane { point, axis }, point),
        PrimitiveType::Sphere => (Shape::Sphere { point, radius }, Vec3::x() * radius),
        PrimitiveType::Cylinder => (Shape::Cylinder { point, axis, radius }, Vec3::x() * radius),
        PrimitiveType::Cone => {
            let half_angle_deg = rng.sample_uniform(8.0, 70.0);
            let (sin, cos) = half_angle_deg.to_radians().sin_cos();
            (
                Shape::Cone { point, axis, half_angle_deg },
                Vec3::new(sin, 0.0, cos) * (radius * cos / sin).max(1.4),
            )
        }
        PrimitiveType::Torus => {
            let major_radius = radius * rng.sample_log_uniform(1.6, 10.0);
            let angle = rng.sample_uniform(-PI, PI) * rng.sample_uniform(0.6, 1.0);
            (
                Shape::Torus { point, axis, radii: [major_radius, radius] },
                Vec3::new(major_radius + radius * angle.cos(), 0.0, radius * angle.sin()),
            )
        }
        PrimitiveType::Ellipsoid => {
            let max_ratio = rng.sample_log_uniform(1.25, 3.0);
            let radii = [max_ratio, max_ratio.powf(rng.sample_uniform(0.0, 1.0)), 1.0]
                .map(|ratio| ratio * radius);
            let axes = [Vec3::x(), Vec3::y(), Vec3::z()];
            (
                Shape::Ellipsoid { point, axes, radii },
                sample_unit_vector(rng).component_mul(&Vec3::from(radii)),
            )
        }
    };
    // Faces mostly meet along their principal directions, so align those with the x and y axes.
    let normal_sign = if rng.sample_bernoulli(0.3) { -1.0 } else { 1.0 };
    let normal = shape.compute_normal(surface_point);
    let tangent = if rng.sample_bernoulli(0.5) { Vec3::y() } else { Vec3::y().cross(&normal) };
    let rotation = build_basis(normal * normal_sign, tangent).transpose();
    shape.apply_similarity(
        |position| rotation * (position - surface_point),
        |direction| rotation * direction,
        1.0,
    )
}

/// Scans an untrimmed `shape` from directions around z.
fn scan_shape(sensor: &Sensor, shape: Shape, rng: &mut Rng) -> Vec<Vec3> {
    sensor.scan_surface(TrimmedPrimitive::new(shape, SCAN_BOUNDS), Vec3::z(), rng)
}

/// Scans a random edge, corner, tangent join, step, thin wall, free-form surface or clutter.
fn scan_non_primitive(sensor: &Sensor, rng: &mut Rng) -> Vec<Vec3> {
    let sample_face = |rng: &mut Rng| {
        let primitive_type = if rng.sample_bernoulli(0.4) {
            PrimitiveType::Plane
        } else {
            sample_primitive_type(rng)
        };
        sample_shape(sensor, primitive_type, rng)
    };
    let (first_shape, second_shape) = (sample_face(rng), sample_face(rng));
    let (edge_angle, step_height) = match rng.sample_uniform(0.0, 1.0) {
        // A sharp edge.
        ..0.42 => (
            if rng.sample_bernoulli(0.4) { 90.0 } else { rng.sample_uniform(10.0, 120.0) }
                .to_radians(),
            0.0,
        ),
        // A tangent join.
        ..0.60 => (0.0, 0.0),
        // A step.
        ..0.66 => (0.0, rng.sample_log_uniform(0.03, 0.6)),
        // A thin wall.
        ..0.73 => {
            let mut positions = scan_shape(sensor, first_shape, rng);
            let offset = Vec3::z() * rng.sample_log_uniform(0.05, 0.9);
            positions.extend(
                scan_shape(sensor, first_shape, rng).iter().map(|position| position + offset),
            );
            return positions;
        }
        // A free-form surface.
        ..0.96 => {
            let mut positions = scan_shape(sensor, first_shape, rng);
            add_random_waves(&mut positions, rng.sample_log_uniform(0.005, 0.25), (1.2, 8.0), rng);
            return positions;
        }
        // Clutter.
        _ => {
            let extent =
                Vec3::new(1.0, rng.sample_log_uniform(0.02, 1.0), rng.sample_log_uniform(0.3, 1.0));
            return (0..sensor.point_count)
                .map(|_| sample_gaussian_offset(rng, 0.5).component_mul(&extent))
                .collect();
        }
    };
    // The second face is rotated about the y axis, and the bisecting plane trims both faces.
    let rotation =
        Rotation3::new(Vec3::y() * edge_angle * if rng.sample_bernoulli(0.5) { 1.0 } else { -1.0 });
    let edge_point = Vec3::x() * rng.sample_uniform(0.0, 0.8);
    let bisector_normal = rotation.powf(0.5) * Vec3::x();
    let scan_face =
        |shape: Shape, rotation: Rotation3<f64>, height: f64, side: f64, rng: &mut Rng| {
            let transformed = shape.apply_similarity(
                |position| rotation * position + edge_point + Vec3::z() * height,
                |direction| rotation * direction,
                1.0,
            );
            let surface = TrimmedPrimitive::new(transformed, SCAN_BOUNDS).with_inside_shapes([
                Shape::Plane { point: edge_point, axis: bisector_normal * side },
            ]);
            sensor.scan_surface(surface, rotation * Vec3::z(), rng)
        };
    let mut positions = scan_face(first_shape, Rotation3::identity(), 0.0, 1.0, rng);
    positions.extend(scan_face(second_shape, rotation, step_height, -1.0, rng));
    // A third face makes a corner.
    if rng.sample_bernoulli(0.2) {
        let wall =
            Shape::Plane { point: Vec3::y() * rng.sample_uniform(0.0, 0.7), axis: Vec3::y() };
        positions.retain(|&position| wall.compute_distance(position) < 0.0);
        let lower_half_space = Shape::Plane { point: Vec3::zeros(), axis: Vec3::z() };
        let surface =
            TrimmedPrimitive::new(wall, SCAN_BOUNDS).with_inside_shapes([lower_half_space]);
        positions.extend(sensor.scan_surface(surface, Vec3::y(), rng));
    }
    positions
}

/// Removes the points beyond a straight scan border, on one side of the patch or on two.
fn crop_at_border(positions: &mut Vec<Vec3>, rng: &mut Rng) {
    let azimuth = rng.sample_uniform(0.0, TAU);
    let border_normal = Vec3::new(azimuth.cos(), azimuth.sin(), 0.0);
    let front_distance = rng.sample_uniform(0.0, 0.6);
    let back_distance = if rng.sample_bernoulli(0.3) { rng.sample_uniform(0.3, 0.7) } else { 2.0 };
    positions.retain(|position| {
        (-back_distance..front_distance).contains(&position.dot(&border_normal))
    });
}
