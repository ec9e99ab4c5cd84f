"""PySINDy and pyoperon as scientists, on readings that sealab has recorded.

Both get what a careful user would give them:

- The law is known to be of second order, and positions are measured from the middle of the frame.
- Readings after contact with a fixed body are dropped, and gaps are never bridged.
- Velocities come from a smoother whose strength is chosen for each track by its evidence.
- Each proposes many laws. All are run from the experiments' exact starts, and the best by BIC wins.
- Settings (tuned.json) are tuned on other worlds than those measured.

Only smoothing and the library's own fit count as a peer's CPU time.
"""
