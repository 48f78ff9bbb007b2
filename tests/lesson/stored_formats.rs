//! Literal links and exported models. Users store both, so these literals must never change.

use surflet::lessons::svm::*;

/// Version 1 links of the lessons that [`build_linked_lessons`] returns, in the same order.
const VERSION_1_LINKS: [&str; 10] = [
    "1.eNo9j1GKwzAMRO-ib21R0s1--CrBBBErqUG2Q-Vlt5TevU5o-6cZHjOjOwSuDO4OoVQDN45f30SEXY_kcewHwvOuB-8R-F8akn9VEWZlsylz2q3RPxBMao15tT1s4RT1Bg40ZuErNL5YBXfuTgPCyim1TjpR1_8gBFmvIuB6hLJJBrewmhyJKnOV8O60S_mzSQO_EITYZFwO5OVYKpNV2T5Dd_G-Oa8qRzHCxnW-tOntVyL_eALqLVRo",
    "1.eNpNUN1thDAM3sXPBiVQWokZugFCyAIDUfODSE7XE2KbbtLF6tDq1LfY-X59wESJoD1gCilC23XFi1IKdYWqx65qFNZ5bvoegT45Qw7w5BhaeP_-8gsDwsg-7bJRpUaII1l5V2Vz4hN6N1Na_yGLt1I9oapUSp9iMFqKcciU7AOBPoRCcYX-FDCnZPwSc9iZnLEP0d2CffjgDNksHmKCthZnhIWco0taV68IEy87i1WNEDb20Kb9xpeo5THxBG1OvoZ7HOwkvJlsZAQjo5mv_79NdGGIiTeJ4W_WykKG34IcU7HQliP75TqByiU3SuMqdTRqpfvzBwJWc7Y",
    "1.eNo1j0uOhDAMRO_itbsVQjOLXAUhlCGGRspPsZmPWn33MUizc1nlqucXBC8e3AtCEQY3jreHMQY7i2bC0Q4G-1MP04Tgf0gt-YgRYYmeec4-natxeiMwiex54zNs9WmPv-Cgfa6g5sICru_vA8LmU9JCczed_UAItDUicA-EUimDW31kuuIiLULhv5Cf5ZvnGPRW2kEIu6p9vRzXjVpSmVmoKoJVpZMS8FFraXL70rTSWGl83uLZqAgI1cvy1A8sdsZO7z8ZpFZo",
    "1.eNpNj1FuhDAMRO_i7ywKsGylnKE3QAhZxEDUkCCc1bZC3KY36cXqUAn1L-M8z3h2sJgQzA42JgbTtre71lqVldKdaqtGqzrrpusU4CdlZIeAC4GB95_vMBEoGCikTSa6KBXwgF7eVdEc6kJfzqb5H3l7K_SF6kLr8pCAwSNzn1dyDkT8kBXkGbpDYErJhYnzsSMuzn-Jr3eBcMvGkROY-l40CiZcFjxty-qhwNK0kcTIT1wpgEnbk05DT0MiCyY8vRc9xxf33uIfocCJcuNJjOhZJrzEnhOtfO2IkDPOdDk1TLnPQ-dyK6Zhlhq1KnXdHb9CGnD8",
    "1.eNo9juFqwzAMhN9Fv7XipMkYfpVggoiV1Ey2Q-WyldJ3n1JGf96ddPc9IFIj8A-ItSn4afoYnHPY9egCTv3o8HzoMQQE-mU7KTcRhEVIdS6UD2sKTwTl1lLZ9ChbKSe5g4e9yr3UnEjAfqo28OfxNCJslLPtupPr-k-EyNuVGXyPUHcu4FcS5Ver8NI4gu9MXOqPzhLpP0dIJtP6ytv1ZobmOmvj_Q16CANRoeXbGKhsYjtfNoywU1suhj9g54bw_ANYRVU3",
    "1.eNpNj0tuhDAMhu_itQcZpkylnKE3QAi5xDzUkCCS0bRC3KY36cXqsBjNzra-_-EdLCcGs4MNKYJpmssbEWFZIbXYVDXhNe912yLwt2RkB8-LgIGPv18_CiD04tOmFypKhNiz07kq6gOf6GO2aXohL-8FPVEqiMpDA3rHMXZZknMg8JdKOE7QHgpLSrMfYy478DK7H_XdPofsGmICc70VNcLIy8KnZ1ndEKyMm2jGFSGs4sGk7S6nm5M-iQXj787pPoVH7JxV6cAuCsKs6zycSNYosoQuJlm1gebkSQtkhXb0Y36kJMpvrZz6SR-osaS6Pf4BSRNt3A",
    "1.eNo9jtFqwzAMRf9Fz1px0iYD_0oIQcRKaibbIXLZRum_T-loH6-4uufcIVAl8HcIpSr4Yfi4OOewadGNOLSdw_ORu3FEoB-2Sr6JIMxCqlOmdJyG8YGgXGvMqx5jC6Uov-BBYmbawfpFK_jz56lDWCklY7qTa9oeIfC6M4O_IJSNM_iFRPm5KDxXDi-mXsu3ThLst-43RoiW4vJs_B80lUkrb2_NI5jGF--ZxTQor2KopjU4wkZ1vpp-j43rx8cfQRNVUw",
    "1.eNpNUG1ugzAMvYt_p8jQsk45w25QIWQRF6LlA5FUXYW4zW6yi82hUtV_sd_z-8gKhjKBXsHEnEBfLocTIqq6UdipS9OiOpa57ToF9MOFskIgz6Dh6-83jAwKBg55kQ1WtYI0kJN3U7WbelHv1uTpjXk4V_iiYoVYb2IwOEqpLyfFByJ9ywmlCbpNyJyzDWMqYa_krXuI7hzdI0RvyRXxmDLo42fVKhjJe9ql6-ZDgeFxYbESJM4cQOflxruo4yGzAV2ST_GeemfoCSuwMtnrDj8Xycc-ZZ4lRLg5JwsZJEZhlahhLH3qE5Z2M-Vhkh7ym3jutn_TSHEa",
    "1.eNo1j92qwkAMhN8l11F266l49lXKUmI3rYX9KWZFRXx306J3mTDMfPOCQJXAvSCUKuC6bvdnjEHboPHYNa3Bw6pb7xHowWrJtxgRhkgifaa0vjr_RhCudc6TrGEjpTk-wcH1PIKai1Rwh_99izBRSlpo9sY2R4TA05UZXINQFs7gRorCW1zkoXL4Fcql3KWPgb4WhFnlPG6W70dS6aXyogwnVXopQqL83G24iqoj8hS1zx6VAGGhOlx0gEVrTv79AaqbVXU",
    "1.eNpNT1tuhDAMvIu_vciwSx85Q2-AELKIgaghQSSrbYW4TW_SizWhFeqfZzQPzwaaI4PaQPsYQDXN5UZEWFZILTZVTXjNuG5bBP6QLNnA8Syg4O37y40CCL24uCaGihIh9GzTXRX1jqf0YXSc_ikvzwWdUiqIyj0V9JZD6LIl94Dn92ThMEG7J7HEaNwY8rMDz8Z-plxrnPCag32IoG5U1AgjzzMfsWX1hKBlXCXVXBH8Ig5UXO9yBFrpo2hQ7m5twpN_hM7qZB3YBkEwCZrhkPwxYfZdiLKE05RA-mPh2Od97Ma8qHyhvO-XVU2FJb22-w-R9nHR",
];

fn build_axes() -> [Axis; 2] {
    [
        Axis { name: "Länge".into(), centre: 0.1, scale: 2.5 },
        Axis { name: "width".into(), centre: -7.0, scale: 1e-3 },
    ]
}

/// One lesson per guide step and one without a step. Together they use every enum variant and
/// both states of every `Option` and `bool`, and no two `bool` fields are equal in all of them.
fn build_linked_lessons() -> Vec<SvmLesson> {
    let steps = [
        None,
        Some(GuideStep::WidestGap),
        Some(GuideStep::SupportVectors),
        Some(GuideStep::Cost),
        Some(GuideStep::Slack),
        Some(GuideStep::Lda),
        Some(GuideStep::Kernel),
        Some(GuideStep::Lift),
        Some(GuideStep::ManyClasses),
        Some(GuideStep::Patch),
    ];
    let build_lesson = |(index, step): (usize, Option<GuideStep>)| {
        let has_table = index % 2 == 1;
        SvmLesson {
            data: LessonData {
                points: [(-4000, 12, 0), (250, 3000, 5)].map(LabeledPoint::from).into(),
                axes: has_table.then(build_axes),
                class_names: if has_table { vec!["oak".into(), "ash".into()] } else { Vec::new() },
            },
            settings: LessonSettings {
                family: crate::FAMILIES[index % 3],
                cost: 31.5 + index as f64,
                gamma: 0.0126,
                degree: 2 + (index % 4) as u8,
                is_open_set: index & 1 != 0,
            },
            selected: (index % 3 == 1).then_some(1),
            shows_lda: index & 2 != 0,
            is_lifted: index & 4 != 0,
            smo_steps: (index % 3 == 2).then_some(index),
            step,
            angle_degrees: 20.0 * index as f64,
            patch: PatchSelection { class_index: index % 7, sample_index: 100 + index as u32 },
        }
    };
    steps.into_iter().enumerate().map(build_lesson).collect()
}

#[test]
fn version_1_links_decode_to_their_lessons() {
    let actual: Vec<_> = VERSION_1_LINKS.iter().map(|link| from_link(link).expect(link)).collect();
    assert_eq!(actual, build_linked_lessons());
}

#[test]
fn lessons_encode_to_identical_version_1_links() {
    let actual: Vec<_> = build_linked_lessons().iter().map(to_link).collect();
    assert_eq!(actual, VERSION_1_LINKS);
}

/// The models of [`exported_models_keep_their_keys_and_values`], one per kernel family, without
/// whitespace and with the solver's numbers replaced by `null`.
const VERSION_1_MODELS: [&str; 3] = [
    r#"{"axes":null,"classes":["Circles","Squares"],"converged":true,"cost":2.0,"kernel":{"type":"linear"},"kind":"surflet-lesson-svm","machines":[{"bias":null,"positive":"Circles","support_vectors":[[-1.0,0.1],[1.0,0.0]],"weights":null}],"rule":"closed","version":1}"#,
    r#"{"axes":[{"centre":0.1,"name":"Länge","scale":2.5},{"centre":-7.0,"name":"width","scale":0.001}],"classes":["oak","Squares"],"converged":true,"cost":2.0,"kernel":{"degree":2,"gamma":0.316,"type":"polynomial"},"kind":"surflet-lesson-svm","machines":[{"bias":null,"positive":"oak","support_vectors":[[-1.0,0.1],[1.0,0.0]],"weights":null}],"rule":"open","version":1}"#,
    r#"{"axes":null,"classes":["Circles","Squares"],"converged":true,"cost":2.0,"kernel":{"gamma":0.316,"type":"rbf"},"kind":"surflet-lesson-svm","machines":[{"bias":null,"positive":"Circles","support_vectors":[[-1.0,0.1],[1.0,0.0]],"weights":null}],"rule":"closed","version":1}"#,
];

#[test]
fn exported_models_keep_their_keys_and_values() {
    let export_model = |family: KernelFamily| {
        let has_table = family == KernelFamily::Polynomial;
        let lesson = SvmLesson {
            data: LessonData {
                points: [(-1000, 100, 0), (1000, 0, 2)].map(LabeledPoint::from).into(),
                axes: has_table.then(build_axes),
                class_names: if has_table { vec!["oak".into()] } else { Vec::new() },
            },
            settings: LessonSettings { is_open_set: has_table, ..LessonSettings::new(family, 2.0) },
            ..SvmLesson::default()
        };
        let json = export_model_json(&lesson.to_problem().solve(), &lesson.data).unwrap();
        let mut model: serde_json::Value = serde_json::from_str(&json).unwrap();
        assert_eq!(json, format!("{model:#}\n"), "keys are sorted and indented");
        assert!(model["machines"][0]["bias"].take().is_f64());
        assert!(model["machines"][0]["weights"].take().is_array());
        model.to_string()
    };
    assert_eq!(crate::FAMILIES.map(export_model), VERSION_1_MODELS);
}

/// A complete model file. Both weights are at the bound C, so every number is exact.
const VERSION_1_MODEL_FILE: &str = r#"{
  "axes": null,
  "classes": [
    "Circles",
    "Squares"
  ],
  "converged": true,
  "cost": 0.25,
  "kernel": {
    "type": "linear"
  },
  "kind": "surflet-lesson-svm",
  "machines": [
    {
      "bias": 0.0,
      "positive": "Circles",
      "support_vectors": [
        [
          -1.0,
          0.1
        ],
        [
          1.0,
          0.1
        ]
      ],
      "weights": [
        0.25,
        -0.25
      ]
    }
  ],
  "rule": "closed",
  "version": 1
}
"#;

#[test]
fn exported_model_file_is_byte_identical() {
    let points = [(-1000, 100, 0), (1000, 100, 2)].map(LabeledPoint::from).into();
    let lesson = SvmLesson {
        data: LessonData { points, ..LessonData::default() },
        settings: LessonSettings::new(KernelFamily::Linear, 0.25),
        ..SvmLesson::default()
    };
    let actual = export_model_json(&lesson.to_problem().solve(), &lesson.data).unwrap();
    assert_eq!(actual, VERSION_1_MODEL_FILE);
}
