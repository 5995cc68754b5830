"""What the tests on the stand-in for the GPU runtime share."""

import pytest

PLATFORMS = ["cuda", "hip"]
VISIBLE = {"cuda": "CUDA_VISIBLE_DEVICES", "hip": "ROCR_VISIBLE_DEVICES"}
TINY = ["run", "channel", "grid.nx=16", "grid.ny=16", "grid.nz=2", "time.steps=2", "time.dt=60"]

each_platform = pytest.mark.parametrize("platform", PLATFORMS)


def runner(halocline, folder):
    """Runs the program in this folder of stand-in/. Capital keywords go to its environment."""

    def run(*args, ranks=1, expect=0, preload=(), **env):
        program = halocline.build.folder / "stand-in" / folder / "halocline"
        env = {**dict.fromkeys(VISIBLE.values()), **env}
        return halocline(
            *args, program=program, ranks=ranks, expect=expect, preload=preload, env=env
        )

    return run


def one_line(text):
    return " ".join(text.split())
