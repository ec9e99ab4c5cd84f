//! Charts as SVG, and the page that holds them. Neither has a script, and all text is escaped.

mod axis;
mod figure;
mod page;

pub use axis::Axis;
pub use figure::{Figure, Mark, Plot, Series, legend};
pub use page::{PAGE_OPENING, STYLE, page};
