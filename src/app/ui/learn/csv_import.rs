//! CSV import, and the selection of the columns to plot.

use std::sync::Arc;

use super::state::LearnState;
use crate::ui::drop::InputFile;
use crate::ui::get_or_init_context;
use crate::ui::widgets::{FileButton, Select};
use leptos::prelude::*;
use surflet::lessons::svm::{ColumnSelection, CsvTable};
use surflet::runtime::{FileHandle, JobError, Pool};
use surflet::workflows::lesson::ReadCsvTable;

#[derive(Clone, Copy)]
pub struct CsvImport {
    learn: LearnState,
    table: RwSignal<Option<(String, Arc<CsvTable>)>>,
    columns: RwSignal<ColumnSelection>,
    summary: RwSignal<String>,
}

impl CsvImport {
    pub fn get() -> Self {
        let learn = LearnState::get();
        get_or_init_context(|| Self {
            learn,
            table: RwSignal::new(None),
            columns: RwSignal::default(),
            summary: RwSignal::default(),
        })
    }

    pub fn import_files(self, files: Vec<InputFile>) {
        let Some(InputFile { file, .. }) = files.into_iter().next() else { return };
        self.learn.file_runner.start(async move |job| {
            let name = file.name();
            let table = job.stage("Reading the table", ReadCsvTable(FileHandle(file))).await?;
            self.columns.set(table.infer_columns());
            self.table.set(Some((name, Arc::new(table))));
            self.plot_columns()
        });
    }

    fn plot_columns(self) -> Result<(), JobError> {
        let Some((name, table)) = self.table.get_untracked() else { return Ok(()) };
        self.summary.set(String::new());
        let (data, summary) = table
            .to_lesson_data(self.columns.get_untracked())
            .map_err(|error| JobError::invalid_file(&name, error))?;
        self.summary.set(format!("{name}: {summary}"));
        self.learn.enter_free_play();
        self.learn.edit_with_undo(|lesson| lesson.set_data(data));
        Ok(())
    }

    fn update_columns(self, change: impl FnOnce(&mut ColumnSelection)) {
        self.columns.update(change);
        self.learn.file_runner.error.set(self.plot_columns().err().map(|error| error.to_string()));
    }
}

#[component]
pub fn CsvImportPanel() -> impl IntoView {
    let import = CsvImport::get();
    let is_plotted = import.learn.create_memo(|lesson| lesson.data.axes.is_some());
    let render_column_selects = move || {
        let (_, table) =
            import.table.get().filter(|_| is_plotted.get() || import.summary.read().is_empty())?;
        let render_axis_select = |label, axis: usize| {
            view! {
                <Select label options=table.list_numeric_column_names() selected_index=Signal::derive(move || import.columns.get().axes[axis])
                    on_change=move |index| import.update_columns(|columns| columns.axes[axis] = index) />
            }
        };
        Some(view! {
            {render_axis_select("Across", 0)}
            {render_axis_select("Up", 1)}
            <Select label="Class" options=table.list_categorical_column_names() selected_index=Signal::derive(move || import.columns.get().class)
                on_change=move |index| import.update_columns(|columns| columns.class = index) />
            <p class="note" role="status">{import.summary}</p>
        })
    };
    view! {
        <details prop:open=move || import.table.read().is_some()>
            <summary>"Your own data"</summary>
            <div class="stack">
                <div class="row">
                    <FileButton label="Open a CSV" on_files=Callback::new(move |files| import.import_files(files)) />
                    <p class="note grow">"Two columns of numbers, and one for the class."</p>
                </div>
                {render_column_selects}
            </div>
        </details>
    }
}
