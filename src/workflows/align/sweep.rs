//! Runs the poster's experiments, and aggregates the trials into curves.

use serde::{Deserialize, Serialize};

use super::chart::{AxisScale, Chart, render_chart_grid};
use crate::geometry::{Pose, compute_quantile};
use crate::register::{Aligner, RegistrationMethod, RegistrationScene};
use crate::runtime::{JobError, Pool, Shared, Task, measure_duration};
use crate::simulate::registration::PerturbationSweep;
use crate::util::random::create_stream;

/// One method's results over the levels of a sweep.
#[derive(Clone, Debug, Serialize)]
pub struct MethodCurve {
    pub method: RegistrationMethod,
    /// The fraction of correct poses at each completed level.
    #[serde(rename = "success")]
    pub success_rates: Vec<f64>,
    /// The median time at each completed level.
    #[serde(rename = "seconds")]
    pub median_seconds: Vec<f64>,
}

/// Every method's results for one sweep.
#[derive(Clone, Debug, Serialize)]
pub struct SweepCurves {
    pub sweep: PerturbationSweep,
    pub levels: &'static [f64],
    pub curves: Vec<MethodCurve>,
}

impl SweepCurves {
    /// An empty curve for each of `methods`.
    pub fn empty(sweep: PerturbationSweep, methods: &[RegistrationMethod]) -> Self {
        let make_curve =
            |&method| MethodCurve { method, success_rates: Vec::new(), median_seconds: Vec::new() };
        Self { sweep, levels: sweep.levels(), curves: methods.iter().map(make_curve).collect() }
    }

    /// The success chart and the time chart.
    pub fn to_charts(&self) -> [Chart<'static>; 2] {
        let make_chart =
            |y_title, scale, factor: f64, get_values: fn(&MethodCurve) -> &Vec<f64>| {
                let make_series = |curve: &MethodCurve| {
                    curve
                        .method
                        .make_series(get_values(curve).iter().map(|value| factor * value).collect())
                };
                Chart {
                    x_title: self.sweep.title(),
                    y_title,
                    scale,
                    levels: self.levels,
                    series: self.curves.iter().map(make_series).collect(),
                }
            };
        [
            make_chart("Success (%)", AxisScale::Percent, 100.0, |curve| &curve.success_rates),
            make_chart("Median time (ms)", AxisScale::Logarithmic, 1e3, |curve| {
                &curve.median_seconds
            }),
        ]
    }
}

/// The curves of one run. Its serialized keys, and those of the types in it, are the JSON output of
/// the page and of `surflet sweep`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SweepReport {
    pub training_errors: Vec<f64>,
    #[serde(rename = "rounds")]
    pub scenes_per_level: usize,
    pub sweeps: Vec<SweepCurves>,
}

impl SweepReport {
    /// All charts in one SVG document.
    pub fn to_svg(&self) -> String {
        render_chart_grid(&self.sweeps.iter().map(SweepCurves::to_charts).collect::<Vec<_>>())
    }
}

/// Which methods a sweep compares, on which model and on how many scenes.
pub struct Experiment {
    pub aligner: Shared<Aligner>,
    pub methods: Vec<RegistrationMethod>,
    pub scenes_per_level: usize,
    pub seed: u64,
}

impl Experiment {
    /// Calls `on_level` with the curves so far after each level.
    pub async fn run(
        &self,
        pool: &impl Pool,
        sweep: PerturbationSweep,
        mut on_level: impl FnMut(&SweepCurves),
    ) -> Result<SweepCurves, JobError> {
        let (mut curves, mut level_results) =
            (SweepCurves::empty(sweep, &self.methods), Vec::new());
        let make_trial = |index: usize| RunTrial {
            aligner: self.aligner.clone(),
            methods: self.methods.clone(),
            sweep,
            level: sweep.levels()[index / self.scenes_per_level],
            seed: self.seed,
            stream_index: ((index / self.scenes_per_level) as u64) << 32
                | (index % self.scenes_per_level) as u64,
        };
        let record_trial = |results: Vec<(bool, f32)>| {
            level_results.push(results);
            if level_results.len() == self.scenes_per_level {
                for (index, curve) in curves.curves.iter_mut().enumerate() {
                    let (successes, mut durations): (Vec<_>, Vec<_>) =
                        level_results.iter().map(|results| results[index]).unzip();
                    curve.success_rates.push(
                        successes.iter().filter(|is_success| **is_success).count() as f64
                            / self.scenes_per_level as f64,
                    );
                    curve.median_seconds.push(compute_quantile(&mut durations, 0.5).into());
                }
                level_results.clear();
                on_level(&curves);
            }
            Ok(())
        };
        pool.each(
            sweep.title(),
            (0..sweep.levels().len() * self.scenes_per_level).map(make_trial),
            record_trial,
        )
        .await?;
        Ok(curves)
    }
}

/// Runs each of `methods` on one generated scene.
#[derive(Serialize, Deserialize)]
pub(super) struct RunTrial {
    aligner: Shared<Aligner>,
    methods: Vec<RegistrationMethod>,
    sweep: PerturbationSweep,
    level: f64,
    seed: u64,
    /// The level index in the high 32 bits, and the scene index in the low 32 bits.
    stream_index: u64,
}

impl Task for RunTrial {
    /// For each method, whether its pose is correct and its time in seconds.
    type Output = Vec<(bool, f32)>;

    fn run(self) -> Result<Self::Output, JobError> {
        let aligner = &*self.aligner;
        let labeled_scene = self.sweep.generate_scene(
            &aligner.target,
            self.level,
            &mut create_stream(self.seed, self.sweep.name(), self.stream_index),
        );
        let scene = RegistrationScene::from_normalized(labeled_scene.points, Pose::identity());
        // As on the poster, a local method needs only a correct pose. A search must also report it
        // as found.
        let estimate_pose = |method| match RegistrationMethod::LOCAL.contains(&method) {
            true => aligner.compute_path(method, &scene, scene.initial_pose).pop(),
            false => Some(aligner.align(method, &scene))
                .filter(|result| result.status.is_found())
                .map(|result| result.pose),
        };
        let run_method = |&method: &RegistrationMethod| {
            aligner.check_method(method).map_err(JobError::invalid_input)?;
            let (pose, seconds) = measure_duration(|| estimate_pose(method));
            let is_correct = pose.is_some_and(|pose| {
                aligner.target.is_correct_pose(&pose, &labeled_scene.true_pose)
            });
            Ok((is_correct, seconds as f32))
        };
        self.methods.iter().map(run_method).collect()
    }
}
