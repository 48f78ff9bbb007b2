//! `surflet info`

use std::path::PathBuf;

use crate::options::CommonOptions;
use crate::output::{print_line, print_table};
use anyhow::Result;
use surflet::geometry::Vec3;
use surflet::runtime::FileHandle;
use surflet::workflows::scan::ScanSource;

#[derive(clap::Args)]
pub struct InfoArgs {
    file: PathBuf,
    #[command(flatten)]
    common: CommonOptions,
}

impl InfoArgs {
    pub fn run(self) -> Result<()> {
        let summary = ScanSource::File(FileHandle(self.file)).read()?.summary;
        if self.common.json {
            print_line(serde_json::to_string(&summary)?);
            return Ok(());
        }
        let format_corner = |corner: Vec3| format!("{} {} {}", corner.x, corner.y, corner.z);
        let lines = [
            ("format", summary.format),
            ("points", summary.point_count.to_string()),
            ("not finite", summary.non_finite_count.to_string()),
            ("triangles", summary.triangle_count.to_string()),
            ("min", format_corner(summary.min)),
            ("max", format_corner(summary.max)),
            ("properties", summary.properties.join(" ").escape_debug().to_string()),
        ];
        print_table(2, &lines.map(|(name, value)| vec![name.into(), value]));
        Ok(())
    }
}
