use surflet::geometry::{PrimitiveType, Vec3};
use surflet::simulate::patches::{PaperSetup, PatchSimulation};
use surflet::simulate::scanner::{
    FanError, LaserProbe, PrimitiveScene, RayHit, ScanPath, ScannerErrors, Solid,
};
use surflet::util::random::create_stream;

use crate::support::assert_near;

fn compute_rms(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.collect();
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}

/// Scans `solids` and a floor at z = 0 from a height of ten units.
fn scan_from_above(solids: Vec<Solid>, path: ScanPath, errors: ScannerErrors) -> Vec<RayHit> {
    let scene: PrimitiveScene = [Solid::new_cuboid([-9.0, -9.0, -1.0], [9.0, 9.0, 0.0])]
        .into_iter()
        .chain(solids)
        .collect();
    LaserProbe::look_at(Vec3::z() * 10.0, Vec3::zeros(), Vec3::x()).scan_scene(
        &scene,
        &path,
        &errors,
        None,
        &mut create_stream(1, "scan", 0),
    )
}

#[test]
fn error_free_hits_lie_on_primitive() {
    for primitive_type in PrimitiveType::ALL {
        let scan = PaperSetup {
            errors: ScannerErrors::default(),
            view_count: 4,
            ..PaperSetup::new(FanError::Origin)
        }
        .scan_primitive(primitive_type, 3);
        assert!(scan.views.concat().len() > 500);
        assert!(
            scan.views.concat().iter().all(|hit| scan.scene.surfaces[0]
                .shape
                .compute_distance(hit.position)
                .abs()
                < 1e-7),
            "primitive_type = {primitive_type:?}"
        );
    }
}

#[test]
fn fan_error_displaces_hits_from_surface_only_in_points_mode() {
    let compute_rms_height = |fan_error| {
        compute_rms(
            scan_from_above(
                vec![],
                ScanPath::new_uniform(10.0, 0.02),
                ScannerErrors::from_paper(fan_error),
            )
            .iter()
            .map(|hit| hit.position.z),
        )
    };
    assert_near(compute_rms_height(FanError::Origin), 0.0025, 0.0001);
    assert_near(compute_rms_height(FanError::Points), 0.0125_f64.hypot(0.0025), 0.0012);
}

#[test]
fn sphere_occludes_floor() {
    let hits = scan_from_above(
        vec![Solid::new_sphere([0.0, 0.0, 5.0], 1.0)],
        ScanPath::new_uniform(40.0, 0.2),
        ScannerErrors::default(),
    );
    let shadow_radius = hits
        .iter()
        .filter(|hit| hit.position.z < 1e-9)
        .map(|hit| hit.position.norm())
        .fold(f64::MAX, f64::min);
    assert_near(shadow_radius, 10.0 * 0.2_f64.asin().tan(), 0.02);
}

#[test]
fn gloss_depth_step_and_jitter_have_expected_effects() {
    let (path, range_noise) = (
        ScanPath::new_uniform(70.0, 0.5),
        ScannerErrors { range_sigma: 0.01, ..ScannerErrors::default() },
    );
    let (matte_hits, glossy_hits) = (
        scan_from_above(vec![], path, range_noise),
        scan_from_above(vec![], path, ScannerErrors { gloss: 1.0, ..range_noise }),
    );
    let count_outliers =
        |hits: &[RayHit]| hits.iter().filter(|hit| hit.position.z.abs() > 0.06).count();
    assert!(
        glossy_hits.len() < matte_hits.len()
            && count_outliers(&matte_hits) == 0
            && count_outliers(&glossy_hits) > 100
    );

    let quantized_hits =
        scan_from_above(vec![], path, ScannerErrors { depth_step: 2e-4, ..range_noise });
    let disparities = quantized_hits.iter().map(|hit| 1.0 / ((10.0 - hit.position.z) * 2e-4));
    assert!(disparities.into_iter().all(|disparity| (disparity - disparity.round()).abs() < 1e-6));

    let measure_fan_steps = |path| {
        scan_from_above(vec![], path, ScannerErrors::default())
            .into_iter()
            .map(|hit| hit.position.x.atan2(10.0).to_degrees() / 0.5)
    };
    assert!(compute_rms(measure_fan_steps(path).map(|steps| steps - steps.round())) < 1e-6);
    assert!(
        compute_rms(
            measure_fan_steps(ScanPath { jitter: 1.0, ..path }).map(|steps| steps - steps.round())
        ) > 0.2
    );
}

#[test]
fn paper_patches_lie_in_cube_and_are_deterministic() {
    let simulation = PatchSimulation::Paper(PaperSetup {
        randomize_rotation: false,
        ..PaperSetup::new(FanError::Origin)
    });
    for index in 0..18 {
        let patch = simulation.generate_patch(4, index);
        assert_eq!(patch.class, Some(PrimitiveType::ALL[index as usize % 6]));
        assert!(
            (100..=1000).contains(&patch.points.len())
                && patch.points.iter().flatten().all(|value| value.abs() <= 0.35)
        );
        assert!(
            patch == simulation.generate_patch(4, index)
                && patch != simulation.generate_patch(5, index)
        );
    }
}
