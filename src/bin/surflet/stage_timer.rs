//! `--timings`: the duration of each stage of a workflow.

use std::cell::RefCell;
use std::collections::BTreeMap;

use surflet::runtime::get_time_seconds;

/// Records the start time of each stage, and prints the durations when dropped. A stage ends when
/// the next one starts.
#[derive(Default)]
pub struct StageTimer(RefCell<Vec<(&'static str, f64)>>);

impl StageTimer {
    pub fn start_stage(&self, stage: &'static str) {
        self.0.borrow_mut().push((stage, get_time_seconds()));
    }
}

impl Drop for StageTimer {
    fn drop(&mut self) {
        self.start_stage("");
        let mut seconds = BTreeMap::<_, f64>::new();
        for [(stage, start_time), (_, end_time)] in self.0.get_mut().array_windows() {
            *seconds.entry(*stage).or_default() += end_time - start_time;
        }
        eprintln!("{}", serde_json::json!(seconds));
    }
}
