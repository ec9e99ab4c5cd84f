//! The styles and scripts, which are in the binary.

use axum::extract::Path;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use crate::reply::Refusal;

const FILES: [(&str, &str); 8] = [
    ("page.css", sealab_charts::STYLE),
    ("lab.css", include_str!("../assets/lab.css")),
    ("main.js", include_str!("../assets/main.js")),
    ("server.js", include_str!("../assets/server.js")),
    ("stage.js", include_str!("../assets/stage.js")),
    ("player.js", include_str!("../assets/player.js")),
    ("marking.js", include_str!("../assets/marking.js")),
    ("footage.js", include_str!("../assets/footage.js")),
];

pub async fn file(Path(name): Path<String>) -> Result<impl IntoResponse, Refusal> {
    let (_, text) = FILES.iter().find(|(own, _)| *own == name).ok_or(Refusal::gone("file"))?;
    let kind = if name.ends_with(".css") { "text/css" } else { "text/javascript" };
    Ok(([(CONTENT_TYPE, format!("{kind}; charset=utf-8"))], *text))
}
