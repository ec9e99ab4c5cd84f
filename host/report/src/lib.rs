//! What a study found. [`Results`] reads its rows, and a [`Summary`] holds every figure.

mod cells;
mod html;
mod leaderboard;
mod results;
mod summary;
mod table;
mod verdicts;

pub use cells::{Cell, Counts};
pub use html::{main_figure, page};
pub use leaderboard::Standing;
pub use results::Results;
pub use summary::Summary;
pub use table::write_csv;
pub use verdicts::{Answer, is_planned};
