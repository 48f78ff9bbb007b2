//! Exports the trained SVM as JSON that a few lines of any language can evaluate. See
//! `docs/formats.md`.
//!
//! The `*V1` types define the format. Their field and variant names are its keys and values.

use serde::Serialize;

use super::plane::{dequantize_position, quantize_coordinates};
use super::{Axis, LessonData, LessonFit};
use crate::ml::{BinarySvm, Kernel};

#[derive(Serialize)]
struct ModelV1<'a> {
    kind: &'static str,
    version: u32,
    classes: Vec<&'a str>,
    axes: Option<[AxisV1<'a>; 2]>,
    kernel: KernelV1,
    cost: f64,
    rule: DecisionRuleV1,
    converged: bool,
    machines: Vec<MachineV1<'a>>,
}

#[derive(Serialize)]
struct AxisV1<'a> {
    name: &'a str,
    centre: f64,
    scale: f64,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum KernelV1 {
    Linear,
    Polynomial { gamma: f64, degree: u8 },
    Rbf { gamma: f64 },
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum DecisionRuleV1 {
    Open,
    Closed,
}

#[derive(Serialize)]
struct MachineV1<'a> {
    /// Name of the positive class.
    positive: &'a str,
    bias: f64,
    weights: Vec<f64>,
    support_vectors: Vec<[f64; 2]>,
}

impl<'a> From<&'a Axis> for AxisV1<'a> {
    fn from(axis: &'a Axis) -> Self {
        Self { name: &axis.name, centre: axis.centre, scale: axis.scale }
    }
}

impl From<Kernel> for KernelV1 {
    fn from(kernel: Kernel) -> Self {
        match kernel {
            Kernel::Linear => Self::Linear,
            Kernel::Polynomial { gamma, degree } => Self::Polynomial { gamma, degree },
            Kernel::Rbf { gamma } => Self::Rbf { gamma },
        }
    }
}

/// Serializes the SVM of `fit`, with the class names and axes of `data`. `None` if `fit` has no
/// solution.
pub fn export_model_json(fit: &LessonFit, data: &LessonData) -> Option<String> {
    let (solution, settings) = (fit.solution.as_ref()?, fit.problem.settings);
    let get_support_vector = |&index: &u32| -> [f64; 2] {
        let features = solution.svm.support_vectors.get_row(index as usize);
        // Rounding to thousandths writes 0.1 instead of its nearest `f32`.
        dequantize_position(quantize_coordinates([0, 1].map(|axis| f64::from(features[axis]))))
            .into()
    };
    let convert_machine = |(machine, &class): (&BinarySvm, &u8)| MachineV1 {
        positive: data.get_class_name(class),
        bias: machine.bias,
        weights: machine.weights.clone(),
        support_vectors: machine.support_indices.iter().map(get_support_vector).collect(),
    };
    let model = ModelV1 {
        kind: "surflet-lesson-svm",
        version: 1,
        classes: solution.classes.iter().map(|&class| data.get_class_name(class)).collect(),
        axes: data.axes.as_ref().map(|axes| axes.each_ref().map(AxisV1::from)),
        kernel: settings.to_kernel().into(),
        cost: settings.cost,
        rule: if settings.is_open_set { DecisionRuleV1::Open } else { DecisionRuleV1::Closed },
        converged: solution.is_converged,
        machines: solution
            .svm
            .machines
            .iter()
            .zip(&solution.classes)
            .map(convert_machine)
            .collect(),
    };
    // Converting to a `Value` sorts the keys.
    Some(format!("{:#}\n", serde_json::json!(model)))
}
