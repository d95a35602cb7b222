"""Record a demo for static/player.js: its background once, and its moving layer and score at each setting."""

import base64
import gzip
import hashlib
import itertools
import json
import random
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from lsqkit import text
from lsqkit.showing.dragging import STAY, shares
from lsqkit.showing.sliders import Demo
from website.controls import Control, control_of, numbers_in, settings_count, thinned
from website.tracing import FINENESS, Unrecordable, as_url, trace

MOST_FRAMES = 2000  # 45 steps for each of two sliders, and about ten seconds of recording
MOST_SHAPES = 150_000  # in all of a demo's frames: tracing takes a time for each, and this is about ten seconds' worth
MOST_BYTES = 1_900_000  # of a recording's file, which leaves room for the demo's still picture within 2 MB
TRIAL_FRAMES = 6  # enough to tell two demos apart, and to judge how heavy a frame is
BASE64_GROWTH = 4 / 3


class Frame(NamedTuple):
    background: str
    score: str
    layers: tuple[str, ...]  # the marks of each moving artist, from the back to the front


class _Traced(BaseException):
    """Ends a redraw once its artists exist. Making pixels of them would take most of the time, and is not needed."""


class Camera:
    """Stands in for a demo's drawing function, and sees what that adds to the axes."""

    def __init__(self, demo: Demo):
        self.demo = demo
        self.draw = demo.draw
        self.backgrounds: dict[Any, str] = {}
        self.view: Any = None  # the limits and labels of the last background that the stage drew
        demo.draw = self._watch

    def shoot(self, values: dict[str, Any]) -> Frame:
        """The frame at these values of the controls, for a demo that remembers no earlier frame."""
        stage = self.demo.stage
        for forget in self.demo.on_reset:
            forget()
        try:
            self.demo.set(values)
        except _Traced:
            pass
        else:
            self.backgrounds[self.view] = as_url(Image.fromarray(np.asarray(stage.background)).convert("RGB"))
        layers = tuple(trace(artist, stage.figure) for artist in self.moving)
        score = text.number(float(self.result)) if isinstance(self.result, Real) else self.result
        return Frame(self.backgrounds[self.view], score if isinstance(score, str) else "", layers)

    def _watch(self, *axes: Any, **values: Any) -> Any:
        self.result = self.draw(*axes, **values)
        self.moving = self.demo.stage.moving()
        view = tuple(self.demo.stage.view())
        if view == self.view:
            raise _Traced
        self.view = view
        return self.result


def record(demo: Demo, prose: str, folder: Path) -> dict[str, Any]:
    """Record a demo in the folder, unless it is there already. Return its name, and what to tell the reader."""
    if type(demo) is not Demo:
        raise Unrecordable("its picture does not follow from its sliders alone")
    asked = numbers_in(prose)
    controls = [control_of(name, widget, asked) for name, widget in demo.sliders.items()]
    camera = Camera(demo)
    trial = [camera.shoot(values) for values in _trial_settings(controls)]
    shapes = sum(layer.count('"codes"') for frame in trial for layer in frame.layers) / len(trial)
    controls = thinned(controls, min(MOST_FRAMES, int(MOST_SHAPES / max(shapes, 1))))

    identity = repr([trial, [control.for_player() for control in controls], demo.alt])
    name = hashlib.sha256(identity.encode()).hexdigest()[:16]
    path = folder / f"{name}.js"
    if not path.exists():
        _write_whole(path, _script(name, camera, controls))
    return {
        "recording": name,
        "coarse": any(control.stride > 1 for control in controls),
        "forgets": bool(demo.on_reset),
    }


def _trial_settings(controls: list[Control]) -> list[dict[str, Any]]:
    dice = random.Random(0)
    scattered = [{c.name: dice.choice(c.values) for c in controls} for _ in range(TRIAL_FRAMES - 1)]
    return [*scattered, {c.name: c.values[c.start] for c in controls}]


def _settings(controls: list[Control]) -> list[tuple[Any, ...]]:
    """Every setting on offer, with the last control changing fastest."""
    return list(itertools.product(*([control.values[place] for place in control.offered] for control in controls)))


def _script(name: str, camera: Camera, controls: list[Control]) -> str:
    """The recording, compressed, as a script: unlike a file of data, that loads even from a disk."""
    names = [control.name for control in controls]
    handles = _handles(camera.demo, controls)
    frames = [camera.shoot(dict(zip(names, setting))) for setting in _settings(controls)]
    packed = gzip.compress(_as_json(camera.demo, controls, handles, frames).encode(), 6, mtime=0)
    excess = len(packed) * BASE64_GROWTH / MOST_BYTES
    if excess > 1:
        return _script(name, camera, thinned(controls, int(0.9 * settings_count(controls) / excess)))
    return f'delivered("{name}", "{base64.b64encode(packed).decode()}");\n'


def _handles(demo: Demo, controls: list[Control]) -> list[dict[str, Any]]:
    """For each handle: which controls it moves, and its spots at each of their settings, as shares of the picture."""
    names = [control.name for control in controls]
    tables = []
    for handle in demo.handles:
        moved = [names.index(name) for name in handle.names]
        spots = [shares(handle.ax, place) for place in handle.places(_settings([controls[k] for k in moved]))]
        tables.append({"controls": moved, "spots": np.round(spots, 4).tolist()})
    return tables


def _as_json(demo: Demo, controls: list[Control], handles: list[Any], frames: list[Frame]) -> str:
    """Each distinct background and layer is stored once, and a frame lists their numbers."""
    backgrounds = _numbered([frame.background for frame in frames])
    layers = _numbered([layer for frame in frames for layer in frame.layers])
    recording = {
        "size": np.round(demo.stage.figure.bbox.size).tolist(),
        "width": demo.stage.width,
        "fineness": FINENESS,
        "stay": STAY,
        "controls": [control.for_player() for control in controls],
        "handles": handles,
        "backgrounds": list(backgrounds),
        "frames": [[backgrounds[f.background], f.score, [layers[layer] for layer in f.layers]] for f in frames],
    }
    return "\n".join([json.dumps(recording, separators=(",", ":")), *layers])  # the player parses a layer when needed


def _numbered(items: list[str]) -> dict[str, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _write_whole(path: Path, script: str) -> None:
    """A build that is interrupted must leave no part of a recording under its name."""
    draft = path.with_suffix(f".{random.SystemRandom().getrandbits(32)}.part")
    draft.write_text(script, encoding="utf-8")
    draft.replace(path)
