//! The `surflet-maps` file.

use serde_json::Value;
use surflet::register::{RegistrationMethod, RegistrationStatus, maps_file};
use surflet::util::random::create_stream;

use crate::{
    ALIGNER, DUCK, DUCK_LENGTH, SAVED_MAPS, align_points, compute_max_error, sample_pose,
    sample_scene,
};

#[test]
fn saved_maps_load_and_corrupt_files_are_rejected() {
    let json = maps_file::to_json(&ALIGNER.target, ALIGNER.trained_maps.as_ref().unwrap());
    assert!(maps_file::from_json(json.as_bytes()).unwrap().trained_maps == ALIGNER.trained_maps);

    let rng = &mut create_stream(9, "saved", 0);
    let true_pose = sample_pose(150.0, 20.0, rng);
    let (status, estimated_pose) = align_points(
        &maps_file::from_json(SAVED_MAPS).unwrap(),
        RegistrationMethod::DoSearch,
        &sample_scene(&DUCK, 600, &true_pose, 0.5, rng),
    );
    assert!(
        status == RegistrationStatus::Found
            && compute_max_error(&DUCK, &estimated_pose, &true_pose) < 0.02 * DUCK_LENGTH
    );

    let corruptions: [(_, Value, _); 6] = [
        ("/version", 2.into(), "update surflet"),
        ("/kind", "surflet-classifier".into(), "is needed"),
        ("/settings/step", 1e-6.into(), "out of range"),
        ("/maps/3", Value::Array(vec![]), "two rows for each landmark"),
        ("/surface/0/0/0", 1e9.into(), "outside the unit cube"),
        ("/placement/unit", 0.into(), "unit"),
    ];
    for (pointer, value, expected_message) in corruptions {
        let mut file: Value = serde_json::from_slice(SAVED_MAPS).unwrap();
        *file.pointer_mut(pointer).unwrap() = value;
        let error = maps_file::from_json(file.to_string().as_bytes()).err().unwrap().to_string();
        assert!(error.contains(expected_message), "{pointer}: {error}");
    }
}

#[test]
fn saving_loaded_maps_reproduces_the_version_1_header() {
    let aligner = maps_file::from_json(SAVED_MAPS).unwrap();
    let actual = maps_file::to_json(&aligner.target, aligner.trained_maps.as_ref().unwrap());
    let expected = std::str::from_utf8(SAVED_MAPS).unwrap();
    let key = r#""landmarks":"#;
    assert_eq!(actual.split_once(key).unwrap().0, expected.split_once(key).unwrap().0);
}
