//! Registration, tested against known poses.

mod command;
mod saved_maps;
mod surface_distance;
mod tracking;

use std::sync::LazyLock;

use futures::executor::block_on;
use nalgebra::Matrix4;
use surflet::geometry::{Pose, Vec3, sample_evenly, sample_gaussian_offset, sample_unit_vector};
use surflet::lessons::registration::lesson::{DoLesson, SceneVariant};
use surflet::register::motion::{self, Twist, transform_point};
use surflet::register::{
    Aligner, FeatureGrid, MapTables, OffsetCloud, PackedPoints, RegistrationMethod,
    RegistrationScene, RegistrationStatus, RegistrationTarget, TargetError, TrainingPreset,
};
use surflet::runtime::{Shared, ThreadPool};
use surflet::simulate::registration::{PerturbationSweep, SampleModel};
use surflet::util::random::{RandomSampling, Rng, create_stream};
use surflet::workflows::align::{Experiment, ModelSource, train_maps};

const SAVED_MAPS: &[u8] = include_bytes!("../data/maps-v1.json");
/// The duck's longest side.
const DUCK_LENGTH: f64 = 150.0;

static DUCK: LazyLock<Vec<Vec3>> =
    LazyLock::new(|| SampleModel::Duck.generate_cloud().positions().collect());
static ALIGNER: LazyLock<Shared<Aligner>> = LazyLock::new(|| train_aligner(&DUCK, 1));

fn train_aligner(model: &[Vec3], thread_count: usize) -> Shared<Aligner> {
    let target = Shared::new(RegistrationTarget::new(&OffsetCloud::from_positions(model)).unwrap());
    block_on(train_maps(
        &ThreadPool::new(Some(thread_count)),
        &target,
        TrainingPreset::Search,
        0,
        |_| {},
    ))
    .unwrap()
}

fn sample_pose(degrees: f64, translation: f64, rng: &mut Rng) -> Pose {
    let pivot = motion::make_translation(Vec3::z() * 55.0);
    pivot
        * Pose::new(
            sample_unit_vector(rng) * translation,
            sample_unit_vector(rng) * degrees.to_radians(),
        )
        * pivot.inverse()
}

fn sample_scene(
    model: &[Vec3],
    count: usize,
    pose: &Pose,
    noise_sigma: f64,
    rng: &mut Rng,
) -> Vec<Vec3> {
    (0..count)
        .map(|_| {
            transform_point(pose, model[rng.sample_index(model.len())])
                + sample_gaussian_offset(rng, noise_sigma)
        })
        .collect()
}

fn align_points(
    aligner: &Aligner,
    method: RegistrationMethod,
    scene: &[Vec3],
) -> (RegistrationStatus, Pose) {
    let (cloud, normalization) = (OffsetCloud::from_positions(scene), aligner.target.normalization);
    let alignment = aligner.align(method, &RegistrationScene::new(&cloud, &normalization));
    (alignment.status, normalization.denormalize_pose(&alignment.pose, cloud.origin))
}

/// The maximum distance between a model point under `estimated_pose` and under `true_pose`.
fn compute_max_error(model: &[Vec3], estimated_pose: &Pose, true_pose: &Pose) -> f64 {
    sample_evenly(model, 500)
        .map(|point| {
            (transform_point(estimated_pose, point) - transform_point(true_pose, point)).norm()
        })
        .fold(0.0, f64::max)
}

#[test]
fn twists_agree_with_the_matrix_exponential() {
    let rng = &mut create_stream(1, "twists", 0);
    for size in [0.0, 1e-6, 0.1, 1.0] {
        let twist = Twist::from_fn(|_, _| rng.sample_normal(size));
        let mut generator = Matrix4::zeros();
        generator.fixed_view_mut::<3, 3>(0, 0).copy_from(&twist.xyz().cross_matrix());
        generator.fixed_view_mut::<3, 1>(0, 3).copy_from(&twist.fixed_rows::<3>(3));
        assert!((motion::exp(&twist).to_homogeneous() - generator.exp()).amax() < 1e-9);
        assert!((motion::log(&motion::exp(&twist)) - twist).amax() < 1e-9);
    }
    assert_eq!(
        [motion::generate_cube_rotations().len(), motion::generate_icosahedron_rotations().len()],
        [24, 60]
    );
}

#[test]
fn lookup_tables_match_the_direct_feature_and_update() {
    let maps = &ALIGNER.trained_maps.as_ref().unwrap().maps;
    let (settings, count) = (maps.settings, maps.landmarks.len());
    // The points lie on grid nodes, where the lookup must equal the direct computation.
    let snap_to_node = |point: [f32; 3]| {
        point.map(|value| ((value + 0.1) / settings.grid_step).round() * settings.grid_step)
    };
    let points: Vec<_> =
        sample_evenly(ALIGNER.target.fine.points(), 101).map(snap_to_node).collect();
    let mut feature = vec![0.0; 2 * count];
    for (index, [landmark, normal]) in maps.landmarks.iter().enumerate() {
        for &point in &points {
            let offset = nalgebra::Vector3::from(point) - nalgebra::Vector3::from(*landmark);
            let weight = (-offset.norm_squared() / settings.sigma_squared).exp();
            let feature_index = if offset.dot(&nalgebra::Vector3::from(*normal)) > 0.0 {
                index
            } else {
                count + index
            };
            feature[feature_index] += if weight > settings.cutoff { weight } else { 0.0 };
        }
    }
    let total: f32 = feature.iter().sum();
    let (packed, mut actual_feature) = (PackedPoints::new(&points), vec![0.0; 2 * count]);
    FeatureGrid::new(&maps.landmarks, &settings).compute_feature(
        &packed,
        &Pose::identity(),
        &mut actual_feature,
    );
    assert!(
        feature
            .iter()
            .zip(&actual_feature)
            .all(|(expected, actual)| (expected / total - actual).abs() < 1e-5)
    );
    let update = MapTables::new(maps).compute_update(2, &packed, &Pose::identity());
    for axis in 0..6 {
        let expected: f32 =
            maps.maps[2].iter().zip(&feature).map(|(row, h)| row[axis] * h / total).sum();
        assert!((update[axis] - f64::from(expected)).abs() < 1e-3, "axis {axis}");
    }
}

#[test]
fn training_error_decreases_and_is_independent_of_thread_count() {
    let trained_maps = ALIGNER.trained_maps.as_ref().unwrap();
    assert!(trained_maps.maps.training_errors.is_sorted_by(|before, after| after < before));
    assert!(train_aligner(&DUCK, 3).trained_maps.as_ref() == Some(trained_maps));
}

#[test]
fn every_local_method_recovers_a_small_rotation_with_outliers() {
    for (method, round) in RegistrationMethod::LOCAL
        .into_iter()
        .flat_map(|method| [0, 1, 2].map(|round| (method, round)))
    {
        let rng = &mut create_stream(2, "modest", round);
        let true_pose = sample_pose(25.0, 12.0, rng);
        let mut scene = sample_scene(&DUCK, 400, &true_pose, 0.4, rng);
        scene.extend((0..60).map(|_| Vec3::z() * 55.0 + sample_gaussian_offset(rng, 60.0)));
        let (status, estimated_pose) = align_points(&ALIGNER, method, &scene);
        let error = compute_max_error(&DUCK, &estimated_pose, &true_pose) / DUCK_LENGTH;
        assert!(
            error < 0.05 && status == RegistrationStatus::Found,
            "{method:?}: status = {status:?}, error = {error}"
        );
    }
}

#[test]
fn failed_local_method_reports_not_found() {
    let rng = &mut create_stream(3, "upside down", 0);
    let true_pose = motion::make_translation(Vec3::z() * 110.0)
        * Pose::rotation(Vec3::x() * std::f64::consts::PI);
    let (status, estimated_pose) = align_points(
        &ALIGNER,
        RegistrationMethod::Icp,
        &sample_scene(&DUCK, 500, &true_pose, 0.2, rng),
    );
    assert!(compute_max_error(&DUCK, &estimated_pose, &true_pose) > 0.2 * DUCK_LENGTH);
    assert_eq!(status, RegistrationStatus::NotFound);
}

#[test]
fn search_finds_a_partial_scene_at_any_rotation_and_translation() {
    let front: Vec<_> = DUCK.iter().copied().filter(|point| point.x > -10.0).collect();
    for round in 0..12 {
        let rng = &mut create_stream(4, "any pose", round);
        let true_pose = sample_pose(180.0 - 10.0 * round as f64, 4_f64.powi(round as i32), rng);
        let mut scene = sample_scene(&front, 500, &true_pose, 1.0, rng);
        scene.extend(
            (0..150).map(|_| transform_point(&true_pose, sample_gaussian_offset(rng, 60.0))),
        );
        let (status, estimated_pose) = align_points(&ALIGNER, RegistrationMethod::DoSearch, &scene);
        assert_eq!(status, RegistrationStatus::Found, "round {round}");
        assert!(
            compute_max_error(&DUCK, &estimated_pose, &true_pose) < 0.015 * DUCK_LENGTH,
            "round {round}"
        );
    }
}

#[test]
fn registration_is_invariant_to_model_scale_and_origin() {
    let rng = &mut create_stream(5, "survey", 0);
    let offset = Vec3::new(4e5, 5e6, 300.0);
    let model: Vec<_> = sample_evenly(&DUCK, 3000).map(|point| point * 1e-3 + offset).collect();
    let true_pose = Pose::new(-offset, Vec3::new(1.0, 2.0, 0.5));
    let (status, estimated_pose) = align_points(
        &train_aligner(&model, 2),
        RegistrationMethod::DoSearch,
        &sample_scene(&model, 1000, &true_pose, 0.0, rng),
    );
    assert_eq!(status, RegistrationStatus::Found);
    assert!(compute_max_error(&model, &estimated_pose, &true_pose) < 0.002 * DUCK_LENGTH * 1e-3);
}

#[test]
fn other_shapes_are_not_reported_as_found() {
    let rng = &mut create_stream(6, "other things", 0);
    let truck: Vec<_> =
        SampleModel::FireTruck.generate_cloud().positions().map(|point| point * 0.8).collect();
    let scenes = [
        sample_scene(&truck, 800, &Pose::identity(), 0.3, rng),
        (0..800).map(|_| sample_unit_vector(rng) * 40.0).collect(),
        (0..800)
            .map(|_| sample_gaussian_offset(rng, 60.0).component_mul(&Vec3::new(1.0, 1.0, 0.003)))
            .collect(),
        (0..800).map(|_| Vec3::from_fn(|_, _| rng.sample_uniform(-100.0, 100.0))).collect(),
        vec![Vec3::zeros(); 500],
        vec![Vec3::repeat(1e30)],
    ];
    for (index, scene) in scenes.iter().enumerate() {
        assert!(
            !align_points(&ALIGNER, RegistrationMethod::DoSearch, scene).0.is_found(),
            "scene {index}"
        );
    }
    for (method, scene) in RegistrationMethod::LOCAL
        .into_iter()
        .flat_map(|method| [4, 5].map(|index| (method, &scenes[index])))
    {
        let (status, pose) = align_points(&ALIGNER, method, scene);
        assert!(!status.is_found() && pose.to_homogeneous().sum().is_finite(), "{method:?}");
    }
}

#[test]
fn symmetry_is_reported() {
    let (flange, rng): (Vec<_>, _) = (
        SampleModel::Flange.generate_cloud().positions().collect(),
        &mut create_stream(7, "flange", 0),
    );
    let true_pose = sample_pose(130.0, 30.0, rng);
    let (status, estimated_pose) = align_points(
        &train_aligner(&flange, 2),
        RegistrationMethod::DoSearch,
        &sample_scene(&flange, 2000, &true_pose, 0.1, rng),
    );
    assert_eq!(status, RegistrationStatus::Symmetric);
    let rotate_quarters = |quarter_count: i32| {
        true_pose * Pose::rotation(Vec3::z() * f64::from(90 * quarter_count).to_radians())
    };
    assert!((0..4).any(|quarter_count| compute_max_error(
        &flange,
        &estimated_pose,
        &rotate_quarters(quarter_count)
    ) < 1.0));
}

#[test]
fn occluded_asymmetry_is_reported_as_undecided() {
    let rng = &mut create_stream(8, "knob", 0);
    let mut model: Vec<_> = (0..6000)
        .map(|_| sample_unit_vector(rng).component_mul(&Vec3::new(60.0, 40.0, 25.0)))
        .collect();
    let symmetric_end: Vec<_> = model.iter().copied().filter(|point| point.x < 10.0).collect();
    model.extend((0..600).map(|_| Vec3::new(45.0, 20.0, 18.0) + sample_unit_vector(rng) * 12.0));
    let scene = sample_scene(&symmetric_end, 800, &sample_pose(70.0, 10.0, rng), 0.2, rng);
    assert_eq!(
        align_points(&train_aligner(&model, 2), RegistrationMethod::DoSearch, &scene).0,
        RegistrationStatus::Undecided
    );
}

#[test]
fn degenerate_models_are_rejected() {
    let get_error =
        |points: Vec<Vec3>| RegistrationTarget::new(&OffsetCloud::from_positions(&points)).err();
    assert_eq!(get_error(vec![Vec3::x(); 50]), Some(TargetError::TooFewPoints(1)));
    assert_eq!(
        get_error((0..500).map(|i| Vec3::repeat(i.into())).collect()),
        Some(TargetError::Collinear)
    );
}

#[test]
fn angle_sweep_fails_local_icp_but_not_icp_search() {
    let aligner = block_on(ModelSource::Sample(SampleModel::Duck).open(
        &ThreadPool::new(Some(1)),
        None,
        |_| {},
    ))
    .unwrap();
    let experiment = Experiment {
        aligner,
        methods: vec![RegistrationMethod::Icp, RegistrationMethod::IcpSearch],
        scenes_per_level: 3,
        seed: 0,
    };
    let curves =
        block_on(experiment.run(&ThreadPool::new(Some(2)), PerturbationSweep::Angle, |_| {}))
            .unwrap()
            .curves;
    assert_eq!([curves[0].success_rates[0], curves[0].success_rates[6]], [1.0, 0.0]);
    assert_eq!(curves[1].success_rates, [1.0; 7]);
}

#[test]
fn lesson_do_converges_from_more_starts_than_icp() {
    let lesson = DoLesson::train().unwrap();
    for variant in SceneVariant::ALL {
        let landscape = lesson.compute_landscape(variant);
        assert!(
            landscape.success_rates[1] > landscape.success_rates[0] + 0.3,
            "{variant:?}: {:?}",
            landscape.success_rates
        );
        assert!(variant == SceneVariant::Cluttered || landscape.minima.len() > 1);
    }
    let [icp_error, do_error] = lesson
        .compute_paths(SceneVariant::Cluttered, [0.0; 2])
        .map(|path| path.last().map(|[x, y]| x.hypot(*y)).unwrap());
    assert!(
        icp_error > 2.0 * DoLesson::SUCCESS_TOLERANCE && do_error < DoLesson::SUCCESS_TOLERANCE,
        "icp_error = {icp_error}, do_error = {do_error}"
    );
}
