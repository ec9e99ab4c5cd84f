"""How the `sam` sensors read masks, and link them into tracks."""

import json

import numpy as np
import pytest
from linking import link
from reply import read_masks
from sam_provider import record
from sealab import Clip, Failed, Prompt

DISC = np.hypot(*np.mgrid[-10:11, -10:11]) <= 10
FRAMES = 20
CLIP = Clip(640, 480, np.arange(FRAMES) / 30, [])


def flight(frame):
    return 100 + 15 * frame, 200


def follow(sightings, starts, named):
    """Tracks from (frame, identity, place), for bodies that are prompted at `starts`."""
    text = "".join(
        f"<{frame}f>{record(name, x - 10, y - 10, DISC)}\n" for frame, name, (x, y) in sightings
    )
    prompts = {str(n): Prompt(str(n), True, 0, start, None) for n, start in enumerate(starts, 1)}
    return list(link(CLIP, read_masks(text, CLIP), prompts, named).values())


def frames_of(flags):
    return np.flatnonzero(flags).tolist()


def test_a_mask_that_jumps_to_a_decoy_gives_flagged_gaps_until_it_returns():
    lured = range(8, 12)
    sightings = [(n, 1, (400, 450) if n in lured else flight(n)) for n in range(FRAMES)]
    (track,) = follow(sightings, [flight(0)], named=True)
    assert frames_of(np.isnan(track.x)) == frames_of(track.swap) == list(lured)
    assert (track.x[15], track.y[15]) == flight(15) and track.width == pytest.approx(20, abs=0.5)


def test_a_body_that_is_renamed_behind_something_is_followed_past_the_decoys():
    sightings = [(n, 3 if n < 8 else 9, flight(n)) for n in range(FRAMES) if not 8 <= n < 13]
    sightings += [(n, 0, (110, 240)) for n in range(FRAMES)]
    sightings += [(n, 5, (230, 235)) for n in range(9, FRAMES)]
    (track,) = follow(sightings, [flight(0)], named=False)
    assert frames_of(np.isnan(track.x)) == list(range(8, 13)) and frames_of(track.swap) == [13]
    assert track.x[19] == flight(19)[0]


def test_a_body_that_is_missed_at_its_prompt_is_the_match_that_moves():
    sightings = [(n, 0, (110, 240)) for n in range(FRAMES)]
    assert np.isnan(follow(sightings, [flight(0)], named=False)[0].x).all()
    (track,) = follow(
        sightings + [(n, 1, flight(n)) for n in range(4, FRAMES)], [flight(0)], named=False
    )
    assert frames_of(np.isnan(track.x)) == [0, 1, 2, 3]


def test_bodies_that_trade_identities_keep_their_own_paths():
    paths = [flight, lambda n: (500 - 15 * n, 400)]
    sightings = [
        (n, 1 + (body + (n >= 10)) % 2, path(n))
        for n in range(FRAMES)
        for body, path in enumerate(paths)
    ]
    for track, path in zip(
        follow(sightings, [path(0) for path in paths], named=True), paths, strict=True
    ):
        assert track.x.tolist() == [path(n)[0] for n in range(FRAMES)]
        assert frames_of(track.swap) == [10]


def test_bodies_that_overlap_and_masks_at_the_edge_are_flagged():
    paths = [flight, lambda n: (10 + 24 * n, 205)]
    sightings = [(n, body, path(n)) for n in range(FRAMES) for body, path in enumerate(paths, 1)]
    first, second = follow(sightings, [path(0) for path in paths], named=True)
    assert frames_of(first.swap) == frames_of(second.swap) == [9, 10, 11]
    assert (frames_of(first.border), frames_of(second.border)) == ([], [0])


def test_a_bounce_and_a_rest_are_no_swaps():
    path = [(100 + 30 * min(n, 12 - min(n, 10)), 200) for n in range(FRAMES)]
    (track,) = follow([(n, 1, place) for n, place in enumerate(path)], path[:1], named=True)
    assert track.x.tolist() == [x for x, _ in path] and not track.swap.any()


def test_a_raster_smaller_than_its_box_is_scaled_to_it():
    text = "<0f>" + record(1, 100, 50, np.array([[0, 1], [0, 0]])).replace(
        "x2=101;y2=51", "x2=139;y2=69"
    )
    (mask,) = read_masks(text, CLIP)
    assert (*mask.centre, mask.area) == (129.5, 54.5, 200)


def test_a_huge_mask_or_a_frame_beyond_the_clip_is_refused():
    line = record(1, 0, 0, DISC)
    for text, cause in [
        (f"<20f>{line}", "frame 20"),
        ("<0f>" + line.replace("=21,21", "=99999,99999"), "larger"),
    ]:
        with pytest.raises(Failed, match=cause):
            read_masks(text, CLIP)


def test_the_reference_lines_give_their_masks_or_an_error(recorded):
    for case in json.loads((recorded / "lines.json").read_text()):
        if any(severity == "error" for severity, *_ in case["diagnostics"]):
            with pytest.raises(Failed, match="cannot be read"):
                read_masks(case["text"], CLIP)
            continue
        expected = {(mask["frame"], mask["object_id"]): mask for mask in case["masks"]}
        masks = read_masks(case["text"], CLIP)
        assert len(masks) == len(expected)
        for mask in masks:
            wanted = expected[mask.frame, mask.identity]
            assert mask.centre + 0.5 == pytest.approx(wanted["centroid"])
            assert mask.confidence == pytest.approx(wanted["confidence"] or np.nan, nan_ok=True)
