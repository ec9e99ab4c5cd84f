//! The Live page: a user's own video, followed and measured.

pub mod measuring;
pub mod page;
pub mod result;
pub mod uploads;

pub use uploads::Uploads;
