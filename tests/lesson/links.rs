//! Links that restore a lesson.

use surflet::lessons::svm::*;

fn build_non_default_lesson() -> SvmLesson {
    let build_axis = |name: &str, centre, scale| Axis { name: name.into(), centre, scale };
    SvmLesson {
        data: LessonData {
            points: [(-4000, 12, 0), (250, 3000, 5)].map(LabeledPoint::from).into(),
            axes: Some([build_axis("Länge", 0.1, 2.5), build_axis("width", -7.0, 1e-3)]),
            class_names: vec!["oak".into()],
        },
        settings: LessonSettings {
            family: KernelFamily::Polynomial,
            cost: 31.6,
            gamma: 0.0126,
            degree: 4,
            is_open_set: true,
        },
        selected: Some(1),
        shows_lda: true,
        is_lifted: true,
        smo_steps: Some(7),
        step: Some(GuideStep::ManyClasses),
        angle_degrees: 33.0,
        patch: PatchSelection { class_index: 6, sample_index: 2 },
    }
}

/// Users store links, so cases may be added to this test but never changed.
#[test]
fn links_of_every_release_still_open() {
    const VERSION_1: &str = "1.eNpNUG1ugzAMvYt_uyhAaaWcYTdACFngQrR8IJKpQ4jb7Ca72BwqVfvnZ7-8j-wwUiLQO4whRdBte7kqpbCsUHXYVo3COuOm6xDomzNlB0-OQcPH74-fGBAG9mmVjSpKhDiQlbkqmgPf1KcZ0_yPebkX6k1VhVLlIQaDpRj7_CT7QKBP6A6hcUrGTzHHfJAzdhPFJdjNB2fIZtkQE-i6LG4IEzlHp2hZCRx5WllMrghhYQ86rV98iloeEo-gc-Y5PGNvR3qdEYwg8zjPr0V0oY-JFwlxFySTZHDkt8sZWgLL__gp16nr3G2hNMzS4oZVd_wBQsFwdQ";
    assert_eq!(
        from_link(VERSION_1),
        Ok(build_non_default_lesson()),
        "{}",
        to_link(&build_non_default_lesson())
    );
    let names = [
        "widest-gap",
        "support-vectors",
        "cost",
        "slack",
        "lda",
        "kernel",
        "lift",
        "many-classes",
        "patch",
    ];
    assert_eq!(names.map(|name| from_link(name).unwrap().step.unwrap()), GuideStep::ALL);
}

#[test]
fn link_round_trips_and_corruption_is_detected() {
    let largest_lesson = SvmLesson {
        data: LessonPreset::Moons.generate_data(MAX_LESSON_POINT_COUNT),
        ..SvmLesson::default()
    };
    for lesson in GuideStep::ALL
        .map(GuideStep::create_lesson)
        .into_iter()
        .chain([largest_lesson, build_non_default_lesson()])
    {
        assert_eq!(from_link(&format!("{}).", to_link(&lesson))), Ok(lesson));
    }
    let link = to_link(&build_non_default_lesson());
    for index in 2..link.len() {
        assert_eq!(from_link(&link[..index]), Err(LinkError::Damaged), "truncated at {index}");
        let corrupted = from_link(&format!("{}x{}", &link[..index], &link[index + 1..]));
        assert!(
            corrupted == Err(LinkError::Damaged) || corrupted == Ok(build_non_default_lesson()),
            "corrupted at {index}"
        );
    }
    assert_eq!(
        from_link(&to_link(&SvmLesson { selected: Some(2), ..build_non_default_lesson() })),
        Err(LinkError::Damaged)
    );
    assert_eq!(from_link("2.abc"), Err(LinkError::Newer));
}

#[test]
fn the_links_in_the_teachers_guide_open() {
    let links: Vec<_> = include_str!("../../docs/teaching.md").split("#/learn/").skip(1).collect();
    assert!(links.len() >= GuideStep::ALL.len());
    for link in links.iter().filter_map(|rest| rest.split(['`', '\n']).next()) {
        assert!(from_link(link).is_ok(), "{link}");
    }
}
