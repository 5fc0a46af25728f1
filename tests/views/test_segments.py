"""The `segment` command."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    noise,
    photo,
    put,
    refusal,
    run,
    shown,
    soft_disc,
    tree,
)
from PIL import Image


@pytest.mark.parametrize("spatial", [0, 1])
def test_masks_partition_the_visible_pixels(spatial):
    disc = soft_disc()
    run("segment", put("a.png", disc), "-k", 5, "-o", "parts", "--spatial", spatial)
    clusters = json.loads(Path("parts/segments.json").read_text())["clusters"]
    masks = np.array([shown(f"parts/mask-{number}.png", "L") == 255 for number in range(5)])
    assert np.array_equal(masks.sum(axis=0), disc[..., 3] > 0)
    for cluster, mask in zip(clusters, masks, strict=True):
        left, top, right, bottom = Image.fromarray(mask).getbbox()
        assert (cluster["area"], cluster["bbox"]) == (
            mask.sum(),
            [left, top, right - left, bottom - top],
        )
        assert np.array_equal(np.array(Image.open("parts/labels.png")) == cluster["label"], mask)
        assert (
            abs(disc[mask][:, :3].mean(axis=0) - list(bytes.fromhex(cluster["color"][1:]))).max()
            < 5
        )


def test_position_makes_regions_compact_and_old_masks_do_not_linger():
    source = put("a.png", noise(64, 64, 3, top=20))
    run("segment", source, "-k", 6, "-o", "parts")
    before = tree("parts")
    assert "--force" in refusal("segment", source, "-k", 4, "-o", "parts")
    assert tree("parts") == before
    run("segment", source, "-k", 4, "-o", "parts", "--spatial", 5, "--force")
    assert len(tree("parts")) == 6
    assert all(
        max(c["bbox"][2:]) < 44 for c in json.loads(tree("parts")["segments.json"])["clusters"]
    )


def test_segment_removes_only_the_masks_that_it_listed():
    source = put("a.png", photo())
    run("segment", source, "-k", 4, "-o", "parts")
    put("parts/mask-2024.png", b"mine"), put("parts/mask-4.png", b"mine")
    run("segment", source, "-k", 2, "-o", "parts", "--force")
    masks = [name for name in tree("parts") if name.startswith("mask")]
    assert masks == ["mask-0.png", "mask-1.png", "mask-2024.png", "mask-4.png"]
    put("parts/segments.json", '{"clusters": [{"mask": "../a.png"}]}')
    run("segment", source, "-k", 2, "-o", "parts", "--force")
    assert source.exists()
