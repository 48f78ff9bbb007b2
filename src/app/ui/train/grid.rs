//! The grid search as a heat map.

use super::confusion::format_heat_style;
use leptos::prelude::*;
use surflet::ml::SearchGrid;

/// Exponent of a cell's relative accuracy. It expands the differences near the best accuracy.
const CONTRAST_EXPONENT: i32 = 8;

#[component]
pub fn GridSearchHeatMap(grid: SearchGrid) -> impl IntoView {
    let best = grid.find_best_cell();
    let render_cell = |cost_index: usize, gamma_index: usize| {
        let rate = grid.get_accuracy(cost_index, gamma_index);
        let is_best = best.is_some_and(|best| {
            (best.cost, best.gamma) == (grid.costs[cost_index], grid.gammas[gamma_index])
        });
        let style = rate.zip(best).map(|(rate, best)| {
            format_heat_style((rate / best.accuracy.max(1e-9)).powi(CONTRAST_EXPONENT))
        });
        view! { <td style=style class:best=is_best>{rate.map(|rate| format!("{rate:.3}"))}</td> }
    };
    let render_row = |(cost_index, cost): (usize, &f64)| view! { <tr><th scope="row">{*cost}</th>{(0..grid.gammas.len()).map(|gamma_index| render_cell(cost_index, gamma_index)).collect_view()}</tr> };
    view! {
        <table class="heat">
            <caption><b>"Grid search"</b>" "<span class="note">"five-fold rate on the training patches alone; the best is ringed"</span></caption>
            <thead><tr><th>"C ↓ γ →"</th>{grid.gammas.iter().map(|gamma| view! { <th scope="col">{*gamma}</th> }).collect_view()}</tr></thead>
            <tbody>{grid.costs.iter().enumerate().map(render_row).collect_view()}</tbody>
        </table>
    }
}
