//! Films and tracks CLIPS 90-frame clips of SCENE at LEVEL, for `tests/bench/camera.py`.
//! Prints the number of readings, then the peak memory in kB where the system tells it.

#[path = "../tests/common/mod.rs"]
mod common;

// As in the `sealab` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let Some((shot, level, clips)) = arguments() else {
        eprintln!("usage: speed SCENE LEVEL CLIPS");
        std::process::exit(2);
    };
    let camera = shot.camera(level, 0);
    let tracks = (0..clips).flat_map(|clip| common::track(&mut shot.film(&camera, 90, clip)));
    let readings: usize = tracks.map(|(_, track)| track.x.present().count()).sum();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    println!("{readings} {}", peak.unwrap_or("nan"));
}

fn arguments() -> Option<(common::Shot, u8, u64)> {
    let [_, scene, level, clips] = &std::env::args().collect::<Vec<_>>()[..] else { return None };
    let (_, staging) = common::STAGINGS.into_iter().find(|(name, _)| name == scene)?;
    Some((staging(0), level.parse().ok()?, clips.parse().ok()?))
}
