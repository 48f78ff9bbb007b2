//! `register`, `track` and `sweep`.

use std::path::Path;
use std::process::Command;

use nalgebra::Matrix4;
use serde_json::Value;
use surflet::geometry::Vec3;
use surflet::io::encode_points_ply;
use surflet::register::motion::transform_point;
use surflet::runtime::FileHandle;
use surflet::util::random::create_stream;
use surflet::workflows::scan::ScanSource;

use crate::{DUCK, SAVED_MAPS, sample_pose, sample_scene};

fn parse_matrix(rows: &Value) -> Matrix4<f64> {
    Matrix4::from(serde_json::from_value::<[[f64; 4]; 4]>(rows.clone()).unwrap()).transpose()
}

/// The keys of `object`, sorted and separated by spaces.
fn join_keys(object: &Value) -> String {
    let mut keys: Vec<_> = object.as_object().unwrap().keys().map(String::as_str).collect();
    keys.sort_unstable();
    keys.join(" ")
}

fn run_surflet(directory: &Path, arguments: &str) -> (Option<i32>, Vec<Value>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_surflet"))
        .current_dir(directory)
        .args(arguments.split(' '))
        .output()
        .unwrap();
    let records = String::from_utf8_lossy(&output.stdout)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    (output.status.code(), records, String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn register_aligns_a_batch_and_writes_the_aligned_scenes() {
    let (directory, rng) = (tempfile::tempdir().unwrap(), &mut create_stream(10, "command", 0));
    let (directory, true_pose) = (directory.path(), sample_pose(140.0, 500.0, rng));
    let scene = sample_scene(&DUCK, 700, &true_pose, 0.0, rng);
    let write_ply = |name: &str, points: &[Vec3]| {
        std::fs::write(
            directory.join(name),
            encode_points_ply([], points.iter().map(|&point| (point, []))),
        )
        .unwrap()
    };
    write_ply("scene.ply", &scene);
    write_ply("few.ply", &scene[..3]);
    std::fs::write(directory.join("maps.json"), SAVED_MAPS).unwrap();

    let (exit_code, records, stderr) =
        run_surflet(directory, "register maps.json scene.ply missing.ply few.ply -o moved --json");
    assert!(exit_code == Some(1) && stderr.contains("missing.ply"), "{stderr}");
    assert_eq!([&records[0]["found"], &records[1]["found"]], [true, false]);
    assert_eq!([&records[0]["verdict"], &records[1]["verdict"]], ["found", "not-found"]);
    assert_eq!(
        join_keys(&records[0]),
        "ambiguous explained found overlap rms scene scene_from_model seconds verdict"
    );
    assert!(
        (parse_matrix(&records[0]["scene_from_model"]) - true_pose.to_homogeneous()).amax() < 1.0
    );
    let written = ScanSource::File(FileHandle(directory.join("moved/scene.ply"))).read().unwrap();
    assert_eq!(written.summary.point_count, 700);
    assert!(written.positions().zip(&scene).all(|(aligned, point)| {
        (transform_point(&true_pose, aligned.unwrap()) - point).norm() < 1.0
    }));
    assert!(!directory.join("moved/few.ply").exists());

    assert_eq!(run_surflet(directory, "register maps.json few.ply --json").0, Some(0));
    assert!(
        run_surflet(directory, "register maps.json scene.ply -o scene.ply")
            .2
            .contains("written over")
    );
    assert!(
        run_surflet(directory, "register few.ply scene.ply").2.contains("few.ply: a model needs")
    );
    assert_eq!(run_surflet(directory, "register maps.json").0, Some(2));
}

#[test]
fn track_matches_the_true_poses_and_skips_an_unreadable_frame() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("maps.json"), SAVED_MAPS).unwrap();
    let (_, simulated, _) =
        run_surflet(directory.path(), "track maps.json --simulate 3 --save-frames . --json");
    let (exit_code, records, stderr) = run_surflet(
        directory.path(),
        "track maps.json frame-00000.ply missing.ply frame-00002.ply --json",
    );
    assert!(exit_code == Some(1) && stderr.contains("missing.ply"), "{stderr}");
    assert_eq!([&records[0]["tracking"], &records[1]["tracking"]], ["acquired", "followed"]);
    let error = parse_matrix(&records[1]["scene_from_model"])
        - parse_matrix(&simulated[2]["true_scene_from_model"]);
    assert!(error.amax() < 2.0 && error.fixed_view::<3, 3>(0, 0).amax() < 0.03, "{error}");
}

#[test]
fn sweep_succeeds_for_every_method_at_zero_rotation() {
    let directory = tempfile::tempdir().unwrap();
    let (exit_code, records, _) =
        run_surflet(directory.path(), "sweep duck --sweep angle --rounds 1 --json");
    let (sweep, curves) =
        (&records[0]["sweeps"][0], records[0]["sweeps"][0]["curves"].as_array().unwrap());
    assert_eq!((exit_code, &sweep["levels"][0], curves.len()), (Some(0), &Value::from(0.0), 6));
    assert!(curves.iter().all(|curve| curve["success"][0] == 1.0), "{sweep}");
    assert_eq!(join_keys(&records[0]), "rounds sweeps training_errors");
    assert_eq!(join_keys(sweep), "curves levels sweep");
    assert_eq!(join_keys(&curves[0]), "method seconds success");
    assert_eq!(sweep["sweep"], "angle");
    let methods: Vec<_> = curves.iter().map(|curve| curve["method"].as_str().unwrap()).collect();
    assert_eq!(methods, ["do", "icp", "irls", "cpd", "gmmreg", "do-search"]);
}
