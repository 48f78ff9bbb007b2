//! `surflet sweep`

use std::path::PathBuf;

use super::model::RegistrationModelArgs;
use crate::options::CommonOptions;
use crate::output::{print_line, print_table};
use crate::output_file::write_file;
use crate::output_paths::{check_outputs, plan_outputs};
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use surflet::simulate::registration::PerturbationSweep;
use surflet::util::format::format_significant;
use surflet::workflows::align::{Experiment, MethodCurve, SweepCurves, SweepReport};

#[derive(clap::Args)]
pub struct SweepArgs {
    #[command(flatten)]
    model: RegistrationModelArgs,
    /// Run only this sweep; may be repeated [default: all]
    #[arg(long = "sweep", value_name = "NAME", value_parser = build_sweep_parser())]
    sweeps: Vec<PerturbationSweep>,
    /// Scenes for each level
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Plot the success and time curves
    #[arg(short, long, value_name = "CURVES.svg")]
    output: Option<PathBuf>,
    #[command(flatten)]
    common: CommonOptions,
}

fn build_sweep_parser() -> impl TypedValueParser<Value = PerturbationSweep> {
    let find_sweep = |name: String| {
        PerturbationSweep::ALL.into_iter().find(|sweep| sweep.name() == name).ok_or("no such sweep")
    };
    PossibleValuesParser::new(PerturbationSweep::ALL.map(PerturbationSweep::name))
        .try_map(find_sweep)
}

impl SweepArgs {
    pub async fn run(self) -> Result<()> {
        check_outputs([&self.model.path], plan_outputs(self.output.clone(), &["svg"]))?;
        let pool = self.common.create_pool();
        let (aligner, summary) = self.model.load_aligner(&pool, true).await?;
        let experiment = Experiment {
            aligner,
            methods: summary.list_sweep_methods(),
            scenes_per_level: self.rounds.into(),
            seed: self.model.seed,
        };
        let (training_errors, rounds) = (summary.training_errors, experiment.scenes_per_level);
        let mut report =
            SweepReport { training_errors, scenes_per_level: rounds, sweeps: Vec::new() };
        for &sweep in
            if self.sweeps.is_empty() { &PerturbationSweep::ALL[..] } else { &self.sweeps }
        {
            report.sweeps.push(experiment.run(&pool, sweep, |_| {}).await?);
        }
        if let Some(path) = &self.output {
            write_file(path, report.to_svg().as_bytes())?;
        }
        if self.common.json {
            print_line(serde_json::to_string(&report)?);
        } else {
            report.sweeps.iter().for_each(print_curves);
        }
        Ok(())
    }
}

fn print_curves(SweepCurves { sweep, levels, curves }: &SweepCurves) {
    let header = [sweep.title().into()].into_iter().chain(levels.iter().map(f64::to_string));
    let format_row =
        |MethodCurve { method, success_rates: success, median_seconds: seconds }: &MethodCurve| {
            let format_cell = |(success, seconds): (&f64, &f64)| {
                format!("{:.0}% in {} ms", 100.0 * success, format_significant(1e3 * seconds, 2))
            };
            [method.title().into()]
                .into_iter()
                .chain(success.iter().zip(seconds).map(format_cell))
                .collect()
        };
    print_table(
        1,
        &[header.collect()].into_iter().chain(curves.iter().map(format_row)).collect::<Vec<_>>(),
    );
    print_line("");
}
