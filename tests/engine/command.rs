use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use surflet::geometry::{PrimitiveType, Vec3, to_f64};
use surflet::simulate::patches::{PaperSetup, PatchSimulation};
use surflet::simulate::scanner::FanError;
use surflet::util::random::create_stream;

use crate::support::{BUSHING_PROFILE, assert_near, sample_revolved_profile, write_temporary_ply};

/// Runs `surflet` in `directory` with the space-separated `arguments`.
fn run_command(directory: &Path, arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_surflet"))
        .current_dir(directory)
        .args(arguments.split(' '))
        .output()
        .unwrap()
}

/// Runs `surflet` with `--json`, asserts that it succeeds with an empty stderr, and parses stdout.
#[track_caller]
fn run_json_command(directory: &Path, arguments: &str) -> Value {
    let output = run_command(directory, &format!("{arguments} --json"));
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn paper_features_are_invariant_to_patch_file_unit() {
    let directory = tempfile::tempdir().unwrap();
    let simulation = PatchSimulation::Paper(PaperSetup::new(FanError::Origin));
    for (name, scale) in [("millimetres", 100.0), ("metres", 0.1)] {
        for (index, patch) in
            (0..180).map(|index| (index, simulation.generate_patch(name.len() as u64, index)))
        {
            let class_directory =
                directory.path().join(name).join(PrimitiveType::get_class_name(patch.class));
            let positions: Vec<_> =
                patch.points.iter().map(|&point| to_f64(point) * scale).collect();
            std::fs::create_dir_all(&class_directory).unwrap();
            std::fs::copy(
                write_temporary_ply(&positions),
                class_directory.join(format!("{index}.ply")),
            )
            .unwrap();
        }
    }
    run_json_command(directory.path(), "train --from millimetres --feature F.12 -o model.json");
    let rate =
        run_json_command(directory.path(), "evaluate --from metres --model model.json")["rate"]
            .as_f64();
    assert!(rate > Some(0.65), "rate = {rate:?}");
}

#[test]
fn distances_csv_reports_bush_height_and_coaxial_faces() {
    let directory = tempfile::tempdir().unwrap();
    let bush = write_temporary_ply(&sample_revolved_profile(
        &BUSHING_PROFILE,
        1.5,
        0.02,
        &mut create_stream(2, "bush", 0),
    ));
    std::fs::copy(bush, directory.path().join("bush.ply")).unwrap();
    run_json_command(directory.path(), "classify bush.ply --distances distances.csv");
    let csv = std::fs::read_to_string(directory.path().join("distances.csv")).unwrap();
    let parse_distances = |relation: &str| -> Vec<f64> {
        let rows = csv.lines().filter(|row| row.contains(relation));
        rows.map(|row| row.split(',').nth(8).unwrap().parse().unwrap()).collect()
    };
    assert_near(parse_distances("parallel,plane to plane")[0], 35.0, 0.01);
    // The bore, the wall and the chamfer.
    assert!(
        parse_distances("coaxial").len() == 3
            && parse_distances("coaxial").iter().all(|distance| *distance < 0.02)
    );
}

#[test]
fn classify_preserves_point_order_and_exact_coordinates() {
    let directory = tempfile::tempdir().unwrap();
    let offset = Vec3::new(512_345.0, 5_412_345.0, 310.0);
    let mut positions: Vec<Vec3> =
        sample_revolved_profile(&BUSHING_PROFILE, 1.5, 0.02, &mut create_stream(1, "bush", 0))
            .iter()
            .map(|position| position + offset)
            .collect();
    positions[7].y = f64::NAN;
    std::fs::copy(write_temporary_ply(&positions), directory.path().join("=bush.ply")).unwrap();
    let report = run_json_command(
        directory.path(),
        "classify =bush.ply -o out.ply --faces faces.csv --surfaces mesh.obj --unit mm",
    );
    assert_eq!(
        (report["points"].as_u64(), report["non_finite"].as_u64()),
        (Some(positions.len() as u64 - 1), Some(1))
    );

    let bytes = std::fs::read(directory.path().join("out.ply")).unwrap();
    let rows = bytes[bytes.len() - 32 * positions.len()..].as_chunks::<32>().0;
    let mut counts = [0; 5];
    for (row, position) in rows.iter().zip(&positions) {
        assert_eq!(row[..24], *bytemuck::cast_slice::<f64, u8>(position.as_slice()));
        let segment = i32::from_le_bytes(row[25..29].try_into().unwrap());
        let expected_type = ["plane", "cylinder", "cone"].get(usize::from(row[24])).copied();
        assert_eq!(
            report["faces"].get(segment as usize).and_then(|face| face["type"].as_str()),
            expected_type
        );
        counts.get_mut(segment as usize).into_iter().for_each(|count| *count += 1);
    }
    assert!(
        (0..5).all(|face| report["faces"][face]["points"] == counts[face]) && rows[7][24] == 255
    );
    assert_near(report["faces"][0]["point"][1].as_f64().unwrap(), offset.y, 0.005);

    let csv = std::fs::read_to_string(directory.path().join("faces.csv")).unwrap();
    assert_eq!(csv.lines().skip(1).filter(|row| row.starts_with("'=bush.ply,mm,")).count(), 5);
    assert_eq!(
        std::fs::read_to_string(directory.path().join("mesh.obj"))
            .unwrap()
            .matches("\no face_")
            .count(),
        5
    );
    assert_eq!(
        run_json_command(directory.path(), "classify =bush.ply --patches-only")["faces"],
        serde_json::json!([])
    );
    assert_eq!(
        run_json_command(directory.path(), "classify =bush.ply --crop 0,0,311,1e7,1e7,330")["faces"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn invalid_input_exits_with_code_1_and_preserves_other_files() {
    let directory = tempfile::tempdir().unwrap();
    let resolve_path = |name: &str| directory.path().join(name);
    let valid_ply = std::fs::read(write_temporary_ply(&sample_revolved_profile(
        &BUSHING_PROFILE,
        0.5,
        0.0,
        &mut create_stream(1, "bush", 0),
    )))
    .unwrap();
    for (name, bytes) in [
        ("good.ply", &valid_ply[..]),
        ("cut.ply", &valid_ply[..900]),
        ("kept.ply", b"earlier result"),
    ] {
        std::fs::write(resolve_path(name), bytes).unwrap();
    }
    let error_cases = [
        ("classify cut.ply -o kept.ply", "cut.ply: the file ends after"),
        ("classify good.ply -o good.ply", "is an input"),
        (
            "classify --faces kept.ply good.ply",
            "names another format; this output is .csv or .json",
        ),
        ("classify good.ply -o new.las", "names another format"),
        ("classify good.ply --faces a.csv --distances ./././a.csv", "two results"),
        ("classify good.ply -o absent/new.ply", "cannot write"),
        ("train --from . -o kept.ply", "is an input"),
        ("features --from . -o kept.ply", "is an input"),
        ("classify cut.ply good.ply -o results", "1 of 2 files failed"),
        ("evaluate --from . --model good.ply", "not a surflet model"),
        ("info absent.ply", "absent.ply"),
    ];
    for (arguments, expected_message) in error_cases {
        let output = run_command(directory.path(), arguments);
        assert!(
            output.status.code() == Some(1)
                && String::from_utf8_lossy(&output.stderr).contains(expected_message),
            "{arguments}: {output:?}"
        );
    }
    assert_eq!(
        [resolve_path("kept.ply"), resolve_path("good.ply")]
            .map(|file| std::fs::read(file).unwrap()),
        [b"earlier result".to_vec(), valid_ply]
    );
    assert!(resolve_path("results/good.ply").exists());
    assert_eq!(run_command(directory.path(), "train -o m.json --cost 0").status.code(), Some(2));
}

#[test]
fn model_trained_on_simulated_patches_generalizes_to_test_patches() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path();
    run_json_command(root, "simulate --per-class 50 -o train --seed 1");
    run_json_command(root, "simulate --per-class 20 -o test --seed 2");
    run_json_command(root, "train --from train -o one.json --threads 1");
    let search_report = run_json_command(root, "train --from train --search -o searched.json");
    run_json_command(root, "train --from train -o three.json --threads 3");
    assert_eq!(
        std::fs::read(root.join("one.json")).unwrap(),
        std::fs::read(root.join("three.json")).unwrap()
    );
    assert_eq!(search_report["search"]["rates"].as_array().unwrap().len(), 7);
    for model in ["one.json", "searched.json"] {
        assert!(
            run_json_command(root, &format!("evaluate --from test --model {model}"))["rate"]
                .as_f64()
                .unwrap()
                > 0.9
        );
    }

    // The exported feature rows include the model's first support vector.
    run_json_command(root, "features --from train -o rows.libsvm");
    let model: Value =
        serde_json::from_slice(&std::fs::read(root.join("one.json")).unwrap()).unwrap();
    let entries = (1..)
        .zip(model["svm"]["vectors"][0].as_array().unwrap())
        .filter(|(_, value)| **value != 0.0);
    let expected_row: String =
        entries.map(|(column, value)| format!(" {column}:{}", value.as_f64().unwrap())).collect();
    assert!(
        std::fs::read_to_string(root.join("rows.libsvm")).unwrap().contains(&(expected_row + "\n"))
    );

    let tables = run_json_command(root, "reproduce --per-class 40 --feature F.5,F.12");
    assert!(
        tables["rows"][1]["rates"][1].as_f64().unwrap() > 0.55
            && tables["published"][1]["rates"][1] == 0.878
    );
}

#[cfg(target_os = "linux")]
#[test]
fn outputs_keep_links_and_permissions_and_a_lost_report_is_an_error() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = tempfile::tempdir().unwrap();
    let [scan, link, target] =
        ["scan.xyz", "faces.csv", "private.csv"].map(|name| directory.path().join(name));
    fs::write(&scan, "0 0 0\n1 0 0\n0 1 0\n").unwrap();
    fs::write(&target, "").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
    symlink("private.csv", &link).unwrap();
    run_json_command(directory.path(), "classify scan.xyz --faces faces.csv");
    let metadata = fs::metadata(&target).unwrap();
    assert!(link.is_symlink() && metadata.len() > 0);
    assert_eq!(metadata.permissions().mode() & 0o777, 0o600);

    let piped = run_command(directory.path(), "classify scan.xyz --faces /dev/stdout");
    assert!(String::from_utf8_lossy(&piped.stdout).contains("file,unit,segment"), "{piped:?}");

    let mut command = Command::new(env!("CARGO_BIN_EXE_surflet"));
    let output = command
        .arg("info")
        .arg(&scan)
        .stdout(fs::File::create("/dev/full").unwrap())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
}
