//! The random scenes on which Discriminative Optimization trains.

use super::perturb::Perturbation;
use crate::geometry::{
    Point, Vec3, build_basis_from_z, sample_evenly, sample_in_cube, sample_unit_vector, to_f32,
    to_f64,
};
use crate::register::motion::transform_point;
use crate::register::{LabeledScene, OrientedPoint, RegistrationTarget, SurfelMap, TrainingPreset};
use crate::util::random::{RandomSampling, Rng};

/// Generates one training scene. [`TrainingPreset::Paper`] samples it from `landmarks` only.
pub fn generate_training_scene(
    preset: TrainingPreset,
    target: &RegistrationTarget,
    landmarks: &[Point],
    rng: &mut Rng,
) -> LabeledScene {
    match preset {
        TrainingPreset::Search => generate_search_scene(&target.fine, rng),
        TrainingPreset::Paper => generate_paper_scene(landmarks, rng),
    }
}

fn sample_outlier_count(max_count: usize, rng: &mut Rng) -> usize {
    if rng.sample_bernoulli(0.3) { 0 } else { rng.sample_index(max_count + 1) }
}

/// Uses the parameter ranges of the authors' demonstration.
fn generate_paper_scene(landmarks: &[Point], rng: &mut Rng) -> LabeledScene {
    let perturbation = Perturbation {
        point_count: 400 + rng.sample_index(401),
        noise_sigma: rng.sample_uniform(0.0, 0.05),
        rotation_degrees: 60.0 * rng.sample_uniform(0.0, 1.0).sqrt(),
        outlier_count: sample_outlier_count(300, rng),
        missing_fraction: rng.sample_uniform(0.4, 0.9),
    };
    let mut scene = perturbation.generate_scene(landmarks, Perturbation::MAX_TRANSLATION, rng);
    scene.add_cluster(
        50 + rng.sample_index(151),
        sample_in_cube(1.5, rng),
        rng.sample_uniform(4.0, 9.0).recip(),
        rng,
    );
    scene
}

/// Uses larger translations, because a search knows the position only approximately. Also simulates
/// two effects of a depth camera: self-occlusion, and a table under the model.
fn generate_search_scene(model: &SurfelMap, rng: &mut Rng) -> LabeledScene {
    let is_single_view = rng.sample_bernoulli(0.3);
    let perturbation = Perturbation {
        point_count: 180 + rng.sample_index(140),
        noise_sigma: rng.sample_uniform(0.0, 0.05),
        rotation_degrees: rng.sample_uniform(0.0, 70.0),
        outlier_count: sample_outlier_count(80, rng),
        missing_fraction: rng.sample_uniform(0.0, if is_single_view { 0.3 } else { 0.75 }),
    };
    let (max_translation, view_direction) =
        (rng.sample_uniform(0.15, 0.6), sample_unit_vector(rng));
    let mut scene = if is_single_view {
        // Normals are unoriented. Orienting each away from the center is correct for most points.
        let is_front_facing = |[point, normal]: &OrientedPoint| {
            to_f64(*normal).dot(&view_direction) * to_f64(*normal).dot(&to_f64(*point)) >= 0.0
        };
        let samples = (0..perturbation.point_count)
            .map(|_| model.oriented_point(rng.sample_index(model.points().len())));
        let mut visible_points: Vec<_> =
            samples.filter(is_front_facing).map(|[point, _]| point).collect();
        visible_points.push(model.points()[0]);
        Perturbation { point_count: visible_points.len(), ..perturbation }.generate_scene(
            &visible_points,
            max_translation,
            rng,
        )
    } else {
        perturbation.generate_scene(model.points(), max_translation, rng)
    };
    for _ in 0..rng.sample_index(3) {
        scene.add_cluster(
            rng.sample_index(60),
            sample_in_cube(1.1, rng),
            rng.sample_uniform(0.1, 0.25),
            rng,
        );
    }
    if rng.sample_bernoulli(0.2) {
        let (axes, scene_from_model) =
            (build_basis_from_z(sample_unit_vector(rng)), scene.true_pose.inverse());
        let compute_height = |point: Point| to_f64(point).dot(&axes.column(2));
        let table_height =
            sample_evenly(model.points(), 100).map(compute_height).fold(f64::MAX, f64::min);
        let sample_table_point = |_| {
            axes * Vec3::new(
                rng.sample_uniform(-1.5, 1.5),
                rng.sample_uniform(-1.5, 1.5),
                table_height,
            )
        };
        scene.points.extend(
            (0..160)
                .map(sample_table_point)
                .map(|point| to_f32(transform_point(&scene_from_model, point))),
        );
    }
    scene
}
