use serde_json::{Value, json};
use surflet::classify::{ClassifierModel, ConfusionMatrix, DecisionRule};
use surflet::geometry::PrimitiveType;
use surflet::simulate::patches::{PaperSetup, PatchSimulation};
use surflet::simulate::scanner::FanError;

use crate::support::assert_near;

/// One file for each released predictor type and format version. All must remain readable.
const STORED_FILES: [&str; 2] = [
    include_str!("../data/classifier-v1-svm.json"),
    include_str!("../data/classifier-v1-lda.json"),
];

fn evaluate_model(
    model: &ClassifierModel,
    simulation: PatchSimulation,
    seed: u64,
    indices: std::ops::Range<u32>,
    rule: DecisionRule,
) -> ConfusionMatrix {
    let predictions: Vec<_> = indices
        .map(|index| simulation.generate_patch(seed, index))
        .map(|patch| (patch.class, model.classifier.predict_scores(&patch.points)))
        .collect();
    ConfusionMatrix::from_predictions(&predictions, rule)
}

#[test]
fn shipped_model_meets_accuracy_targets_on_unseen_patches() {
    let model = ClassifierModel::load_shipped();
    let compute_paper_accuracy = |fan_error| {
        evaluate_model(
            &model,
            PatchSimulation::Paper(PaperSetup::new(fan_error)),
            900,
            0..1200,
            DecisionRule::Closed,
        )
        .compute_accuracy()
    };
    assert!(
        compute_paper_accuracy(FanError::Origin) >= 0.97
            && compute_paper_accuracy(FanError::Points) >= 0.85
    );
    let confusion =
        evaluate_model(&model, PatchSimulation::Varied, 900, 0..1500, DecisionRule::Open);
    assert_near(
        confusion.compute_accuracy(),
        model.to_card().find_primary_score().unwrap().accuracy,
        0.03,
    );
    let unknown_row = confusion.0[PrimitiveType::get_class_index(None)];
    assert!(
        10 * unknown_row[PrimitiveType::get_class_index(None)]
            >= 9 * unknown_row.iter().sum::<u32>(),
        "unknown_row = {unknown_row:?}"
    );
}

#[test]
fn stored_files_round_trip_and_reproduce_their_scores() {
    for text in STORED_FILES {
        let model = ClassifierModel::from_json(text.as_bytes()).unwrap();
        assert_eq!(model.to_json(), text);
        let (start, score) = (model.training.patch_count as u32, &model.scores[0]);
        let test_indices = start..start + score.confusion.as_ref().unwrap().count_patches() as u32;
        let confusion = evaluate_model(
            &model,
            PatchSimulation::Paper(PaperSetup::new(FanError::Origin)),
            model.training.seed,
            test_indices,
            score.rule,
        );
        assert!(score.accuracy > 0.5);
        assert_near(confusion.compute_accuracy(), score.accuracy, 0.04);
    }
}

#[test]
fn margins_match_documented_formula() {
    let (file, model): (Value, _) = (
        serde_json::from_str(STORED_FILES[0]).unwrap(),
        ClassifierModel::from_json(STORED_FILES[0].as_bytes()).unwrap(),
    );
    let read_numbers = |value: &Value| {
        value.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect::<Vec<_>>()
    };
    let patch = PatchSimulation::Varied.generate_patch(3, 3).points;
    let (row, [mean, deviation]) = (
        model.classifier.feature_config.extract_features(&patch),
        ["mean", "deviation"].map(|key| read_numbers(&file["scaling"][key])),
    );
    let svm = &file["svm"];
    let evaluate_kernel = |index: f64| {
        let squares = read_numbers(&svm["vectors"][index as usize])
            .into_iter()
            .enumerate()
            .map(|(i, v)| ((f64::from(row[i]) - mean[i]) / deviation[i] - v).powi(2));
        (-svm["kernel"]["gamma"].as_f64().unwrap() * squares.sum::<f64>()).exp()
    };
    for (machine, actual) in svm["machines"]
        .as_array()
        .unwrap()
        .iter()
        .zip(model.classifier.predict_scores(&patch).margins)
    {
        let sum: f64 = read_numbers(&machine["support"])
            .into_iter()
            .zip(read_numbers(&machine["weights"]))
            .map(|(index, weight)| weight * evaluate_kernel(index))
            .sum();
        assert_near(actual.into(), machine["bias"].as_f64().unwrap() + sum, 1e-3);
    }
}

#[test]
fn invalid_and_newer_files_are_rejected_with_specific_errors() {
    let mutations = [
        ("/version", json!(2), "update surflet"),
        ("/kind", json!("surflet-maps"), "is needed"),
        ("/recipe/features", json!(["F.99"]), "no feature"),
        ("/recipe/tuples", json!(1 << 30), "tuples"),
        ("/scaling/deviation/0", json!(0), "divides by zero"),
        ("/svm/vectors/0", json!([1.0]), "support vector"),
        ("/svm/machines/0/weights/0", json!(1e5), "sum to zero"),
        ("/svm/kernel/gamma", json!(-1), "gamma"),
        ("/classes/0", json!("torus"), "classes"),
    ];
    for (pointer, value, expected_text) in mutations {
        let mut file: Value = serde_json::from_str(STORED_FILES[0]).unwrap();
        *file.pointer_mut(pointer).unwrap() = value;
        let message =
            ClassifierModel::from_json(file.to_string().as_bytes()).unwrap_err().to_string();
        assert!(message.contains(expected_text), "pointer = {pointer}, message = {message}");
    }
    assert!(
        ClassifierModel::from_json(&STORED_FILES[0].as_bytes()[..900])
            .unwrap_err()
            .to_string()
            .contains("cut short")
    );
    let utf16: Vec<u8> =
        format!("\u{FEFF}{}", STORED_FILES[0]).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(ClassifierModel::from_json(&utf16).unwrap().to_json(), STORED_FILES[0]);
}

#[test]
fn step_limit_termination_round_trips() {
    let text = STORED_FILES[0].replacen(r#""converged""#, r#"{"out_of_steps":{"gap":0.5}}"#, 1);
    assert_ne!(text, STORED_FILES[0]);
    assert_eq!(ClassifierModel::from_json(text.as_bytes()).unwrap().to_json(), text);
}
