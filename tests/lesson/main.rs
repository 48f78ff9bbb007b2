//! Tests the SVM lesson against LIBSVM, geometry, and the definitions of its quantities.

mod libsvm;
mod links;
mod stored_formats;
mod tables;

use serde::Deserialize;
use serde_json::Value;
use surflet::lessons::svm::*;
use surflet::util::undo_stack::{HistoryDirection, UndoStack};

fn build_problem(points: &[LabeledPoint], settings: LessonSettings) -> LessonProblem {
    LessonProblem { points: points.to_vec(), settings, shows_lda: true, smo_steps: None }
}

fn solve_problem(problem: &LessonProblem) -> LessonSolution {
    problem.solve().solution.unwrap()
}

fn generate_points(preset: LessonPreset) -> Vec<LabeledPoint> {
    preset.generate_data(preset.get_default_point_count()).points
}

fn render_svg(lesson: &SvmLesson) -> String {
    LessonPicture {
        lesson,
        fit: &lesson.to_problem().solve(),
        student_band: None,
        cursor: None,
        zoom: 1.0,
    }
    .to_svg()
}

const FAMILIES: [KernelFamily; 3] =
    [KernelFamily::Linear, KernelFamily::Polynomial, KernelFamily::Rbf];

/// The kernel as `docs/learn.md` defines it for the exported model.
fn evaluate_kernel(model: &Value, a: [f64; 2], b: [f64; 2]) -> f64 {
    let (dot_product, get_parameter) =
        (a[0] * b[0] + a[1] * b[1], |name: &str| model["kernel"][name].as_f64().unwrap());
    match model["kernel"]["type"].as_str().unwrap() {
        "linear" => dot_product,
        "polynomial" => (get_parameter("gamma") * dot_product + 1.0).powf(get_parameter("degree")),
        _ => (-get_parameter("gamma") * ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2))).exp(),
    }
}

#[test]
fn diagnostics_and_objectives_match_the_exported_model() {
    for (family, preset) in FAMILIES
        .into_iter()
        .flat_map(|family| [(family, LessonPreset::Overlapping), (family, LessonPreset::Moons)])
    {
        let (lesson, cost) = (SvmLesson::new(preset, LessonSettings::new(family, 2.0)), 2.0);
        let fit = lesson.to_problem().solve();
        let model: Value =
            serde_json::from_str(&export_model_json(&fit, &lesson.data).unwrap()).unwrap();
        let (machine, solution) = (&model["machines"][0], fit.solution.unwrap());
        let vectors = Vec::<[f64; 2]>::deserialize(&machine["support_vectors"]).unwrap();
        let weights = Vec::<f64>::deserialize(&machine["weights"]).unwrap();
        let compute_kernel_sum = |position: [f64; 2]| {
            vectors
                .iter()
                .zip(&weights)
                .map(|(&vector, weight)| weight * evaluate_kernel(&model, vector, position))
                .sum::<f64>()
        };
        let (mut slack_sum, mut correct_count) = (0.0, 0.0);
        for (point, diagnostics) in lesson.data.points.iter().zip(&solution.point_diagnostics) {
            let position = point.position.map(|value| f64::from(value) / 1000.0);
            let value = compute_kernel_sum(position) + machine["bias"].as_f64().unwrap();
            let margin = if point.class == 0 { value } else { -value };
            let alpha = vectors
                .iter()
                .position(|&vector| vector == position)
                .map_or(0.0, |index| weights[index].abs());
            assert!(
                (diagnostics.decision_value - value).abs() < 1e-3
                    && (diagnostics.compute_slack() - (1.0 - margin).max(0.0)).abs() < 1e-3
            );
            assert_eq!(diagnostics.alpha, alpha);
            // The KKT conditions relate each margin status to α.
            assert!(match diagnostics.get_margin_status() {
                MarginStatus::OutsideBand => alpha == 0.0 && margin > 1.0,
                MarginStatus::OnEdge => (margin - 1.0).abs() < 0.01,
                MarginStatus::InsideBand => alpha == cost && (0.0..1.0).contains(&margin),
                MarginStatus::Misclassified => alpha == cost && margin < 0.0,
            });
            slack_sum += (1.0 - margin).max(0.0);
            correct_count += f64::from(margin > 0.0);
        }
        let norm_squared: f64 = vectors
            .iter()
            .zip(&weights)
            .map(|(&vector, weight)| weight * compute_kernel_sum(vector))
            .sum();
        let SolverSnapshot { primal, dual, .. } = solution.snapshot.unwrap();
        let alpha_sum: f64 = weights.iter().map(|weight| weight.abs()).sum();
        assert!(
            (solution.compute_margin_width().unwrap() - 2.0 / norm_squared.sqrt()).abs() < 1e-4
        );
        assert!(
            (primal - norm_squared / 2.0 - cost * slack_sum).abs() < 1e-2
                && (dual - alpha_sum + norm_squared / 2.0).abs() < 1e-2
        );
        assert_eq!(
            (solution.count_support_vectors(), solution.training_accuracy),
            (vectors.len(), correct_count / lesson.data.points.len() as f64)
        );
    }
}

#[test]
fn contours_lie_at_decision_values_zero_and_one() {
    let solution = solve_problem(&build_problem(
        &generate_points(LessonPreset::Xor),
        LessonSettings::new(KernelFamily::Rbf, 10.0),
    ));
    for (outline, level) in solution.regions.iter().flatten().zip([0.0, 1.0, 0.0, -1.0]) {
        let visible: Vec<_> = outline
            .iter()
            .flatten()
            .filter(|position| position[0].abs() <= 4000 && position[1].abs() <= 3000)
            .collect();
        assert!(visible.len() > 50);
        assert!(visible.iter().all(|&&position| {
            (solution.svm.compute_margins(&LabeledPoint { position, class: 0 }.to_features())[0]
                - level)
                .abs()
                < 0.01
        }));
    }
}

#[test]
fn widest_band_over_all_angles_equals_the_margin_width() {
    let points = generate_points(LessonPreset::Separable);
    let max_band_width = (0..18_000)
        .map(|step| MarginBand::from_angle(f64::from(step) / 100.0, &points).unwrap().width)
        .fold(0.0, f64::max);
    let margin =
        solve_problem(&build_problem(&points, LessonSettings::new(KernelFamily::Linear, 1000.0)))
            .compute_margin_width()
            .unwrap();
    assert!(
        (max_band_width - margin).abs() < 1e-3,
        "band width = {max_band_width}, margin width = {margin}"
    );
}

#[test]
fn each_smo_step_updates_one_pair_and_the_objectives_converge() {
    let base_problem = build_problem(
        &generate_points(LessonPreset::Moons),
        LessonSettings::new(KernelFamily::Rbf, 3.0),
    );
    let solve_after_steps =
        |steps| solve_problem(&LessonProblem { smo_steps: Some(steps), ..base_problem.clone() });
    let (before, current, end) =
        (solve_after_steps(6), solve_after_steps(7), solve_after_steps(usize::MAX));
    let (first_index, second_index) = current.snapshot.unwrap().updated_pair.unwrap();
    let changed = (0..base_problem.points.len())
        .filter(|&row| before.point_diagnostics[row].alpha != current.point_diagnostics[row].alpha);
    assert_eq!(
        changed.collect::<Vec<_>>(),
        [first_index.min(second_index), first_index.max(second_index)]
    );
    assert!(
        end.smo_history.windows(2).all(
            |pair| pair[1].dual >= pair[0].dual - 1e-6 && pair[1].primal >= pair[1].dual - 1e-6
        )
    );
    let (last, optimum) = (end.snapshot.unwrap(), solve_problem(&base_problem).snapshot.unwrap());
    assert!(
        end.is_converged
            && !current.is_converged
            && last.primal - last.dual < 0.01
            && (last.dual - optimum.dual).abs() < 1e-3
    );
}

#[test]
fn open_set_rule_excludes_positions_that_every_svm_rejects() {
    let points = generate_points(LessonPreset::ThreeClasses);
    let compute_min_boundary_margin = |is_open_set| {
        let solution = solve_problem(&build_problem(
            &points,
            LessonSettings { is_open_set, ..LessonSettings::new(KernelFamily::Linear, 1.0) },
        ));
        let compute_max_margin = |position: &PlanePosition| {
            solution
                .svm
                .compute_margins(&LabeledPoint { position: *position, class: 0 }.to_features())
                .into_iter()
                .fold(f32::MIN, f32::max)
        };
        solution
            .regions
            .iter()
            .flat_map(|[predicted_region, _]| {
                predicted_region.iter().flatten().map(compute_max_margin)
            })
            .fold(f32::MAX, f32::min)
    };
    assert!(compute_min_boundary_margin(true) > -0.05 && compute_min_boundary_margin(false) < -0.2);
}

#[test]
fn degenerate_problems_have_a_description_and_a_valid_svg() {
    let build_data = |points: &[(i16, i16, u8)]| LessonData {
        points: points.iter().map(|&point| point.into()).collect(),
        ..LessonData::default()
    };
    let (linear, moons) =
        (LessonSettings::new(KernelFamily::Linear, 1000.0), LessonPreset::Moons.generate_data(80));
    for (data, settings, expected_text) in [
        (build_data(&[]), linear, "no points"),
        (build_data(&[(0, 0, 2), (9, 9, 2)]), linear, "only one class"),
        (build_data(&[(5, 5, 0), (5, 5, 1)]), linear, "share one spot"),
        (
            build_data(&[(5, 5, 0), (5, 5, 3), (5, 5, 5)]),
            LessonSettings::new(KernelFamily::Rbf, 1000.0),
            "share one spot",
        ),
        (build_data(&[(4000, 3000, 0), (3999, 3000, 1)]), linear, "a higher C"),
        (
            LessonPreset::Rings.generate_data(80),
            LessonSettings::new(KernelFamily::Linear, 1.0),
            "another kernel",
        ),
        (moons.clone(), LessonSettings::new(KernelFamily::Rbf, 0.01), "nearly every point"),
        (
            moons,
            LessonSettings { gamma: 100.0, ..LessonSettings::new(KernelFamily::Rbf, 1000.0) },
            "memorises",
        ),
        (
            LessonPreset::Overlapping.generate_data(60),
            LessonSettings {
                gamma: 100.0,
                degree: 5,
                ..LessonSettings::new(KernelFamily::Polynomial, 1000.0)
            },
            "lower C or γ",
        ),
    ] {
        let lesson = SvmLesson { data, settings, shows_lda: true, ..SvmLesson::default() };
        let fit = lesson.to_problem().solve();
        assert!(
            fit.describe_result().contains(expected_text),
            "{settings:?}: actual = {:?}, expected to contain {expected_text:?}",
            fit.describe_result()
        );
        let picture = LessonPicture {
            lesson: &lesson,
            fit: &fit,
            student_band: None,
            cursor: None,
            zoom: 1.0,
        }
        .to_svg();
        assert!(
            !picture.contains("NaN")
                && picture.contains("class=\"dots\"") != lesson.data.points.is_empty()
        );
    }
}

#[test]
fn each_guide_step_completes_on_its_action_and_its_finding_holds() {
    for step in GuideStep::ALL {
        let mut lesson = step.create_lesson();
        let is_completed = |lesson: &SvmLesson| {
            matches!(
                step.evaluate_progress(lesson, &lesson.to_problem().solve()),
                StepResult::Completed(_)
            )
        };
        assert!(!is_completed(&lesson), "{step:?}");
        let before = solve_problem(&lesson.to_problem());
        let find_first_point = |predicate: fn(&PointDiagnostics) -> bool| {
            before.point_diagnostics.iter().position(predicate).unwrap()
        };
        match step {
            GuideStep::WidestGap => {
                let compute_width = |angle: &u8| {
                    (1e6 * MarginBand::from_angle((*angle).into(), &lesson.data.points)
                        .unwrap()
                        .width) as i64
                };
                lesson.angle_degrees = (0..180).max_by_key(compute_width).unwrap().into();
            }
            GuideStep::SupportVectors => {
                lesson.data.points
                    [find_first_point(|diagnostics| diagnostics.compute_margin() > 2.0)]
                .position[0] += 100;
                assert!(!is_completed(&lesson));
                lesson.data.points[find_first_point(PointDiagnostics::is_support_vector)]
                    .position[0] += 100;
            }
            GuideStep::Cost => lesson.settings.cost = 0.5,
            GuideStep::Slack => {
                lesson.selected = Some(find_first_point(PointDiagnostics::has_slack))
            }
            GuideStep::Lda => lesson.shows_lda = true,
            GuideStep::Kernel => lesson.settings.family = KernelFamily::Rbf,
            GuideStep::Lift => lesson.is_lifted = true,
            GuideStep::ManyClasses => lesson.settings.is_open_set = true,
            GuideStep::Patch => lesson.patch.class_index = 3,
        }
        assert!(is_completed(&lesson), "{step:?}");
        let after = solve_problem(&lesson.to_problem());
        match step {
            GuideStep::Cost => {
                assert!(
                    before.training_accuracy == 1.0
                        && after.point_diagnostics[0].get_margin_status()
                            == MarginStatus::Misclassified
                )
            }
            GuideStep::Lda => assert!(after.training_accuracy == 1.0 && after.lda.unwrap().0 < 0.9),
            GuideStep::Kernel => {
                assert!(before.training_accuracy < 0.75 && after.training_accuracy == 1.0)
            }
            _ => {}
        }
    }
}

#[test]
fn redo_reverses_undo_and_a_new_edit_clears_redo() {
    let [first, second] =
        [LessonPreset::Xor, LessonPreset::Rings].map(|preset| preset.generate_data(4));
    let mut history = UndoStack::default();
    history.push_state(first.clone());
    assert_eq!(history.step_history(HistoryDirection::Undo, second.clone()), Some(first.clone()));
    assert_eq!(history.step_history(HistoryDirection::Undo, first.clone()), None);
    assert_eq!(history.step_history(HistoryDirection::Redo, first.clone()), Some(second.clone()));
    history.step_history(HistoryDirection::Undo, second);
    history.push_state(first);
    assert_eq!(history.peek_state(HistoryDirection::Redo), None);
}
