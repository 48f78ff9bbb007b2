//! `surflet features`

use std::path::PathBuf;

use crate::options::{CommonOptions, DataOptions, FeatureOptions, has_extension};
use crate::output::print_line;
use crate::output_file::write_file;
use crate::output_paths::{check_outputs, plan_outputs};
use anyhow::Result;
use serde_json::json;
use surflet::runtime::Pool;
use surflet::workflows::train::{FeatureSet, RowFormat, WriteFeatureRows};

#[derive(clap::Args)]
pub struct FeaturesArgs {
    /// LIBSVM format with class codes as labels, or CSV if the extension is .csv
    #[arg(short, long, value_name = "ROWS.libsvm")]
    output: PathBuf,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten)]
    feature_options: FeatureOptions,
    #[command(flatten)]
    common: CommonOptions,
}

impl FeaturesArgs {
    pub async fn run(self) -> Result<()> {
        check_outputs(&self.data.from, plan_outputs([self.output.clone()], &["libsvm", "csv"]))?;
        let (pool, config) = (self.common.create_pool(), self.feature_options.to_config());
        let feature_set =
            FeatureSet::new(&pool, &[self.data.build_patch_sources(&config)?.0], &config).await?;
        let (row_count, column_count) = (feature_set.labels.len(), config.column_count());
        let format =
            if has_extension(&self.output, "csv") { RowFormat::Csv } else { RowFormat::Libsvm };
        write_file(&self.output, &pool.run(WriteFeatureRows(feature_set, format)).await?)?;
        let text = format!("{}: {row_count} rows of {column_count} columns", self.output.display());
        print_line(if self.common.json {
            json!({ "rows": row_count, "columns": column_count }).to_string()
        } else {
            text
        });
        Ok(())
    }
}
