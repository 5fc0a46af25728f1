"""The build hook, on a project of one small C file, and the GitHub Action's scripts."""

import ctypes
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename

import hatch_build

ROOT = Path(hatch_build.__file__).parent
CC = shutil.which("cc")
needs_cc = pytest.mark.skipif(
    os.name == "nt" or not CC or "KMQUANT_EMULATED" in os.environ,
    reason="needs a POSIX shell, and a C compiler for this Python's CPU",
)

PYPROJECT = """
[project]
name = "kmquant"
version = "1"
[tool.hatch.build.targets.wheel]
packages = ["kmquant"]
exclude = ["*.c", "*.so", "*.dll"]
[tool.hatch.build.targets.wheel.hooks.custom]
"""
# Stands in for Zig: each library that it writes holds the arguments that asked for it.
ZIG = "import sys; open(sys.argv[sys.argv.index('-o') + 1], 'w').write(' '.join(sys.argv))"


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "kmquant/kernels/c").mkdir(parents=True)
    (tmp_path / "kmquant/kernels/c/cpu.c").write_text("int answer(void) { return 42; }")
    (tmp_path / "pyproject.toml").write_text(PYPROJECT)
    (tmp_path / "ziglang.py").write_text(ZIG)
    shutil.copy(hatch_build.__file__, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.delenv("KMQUANT_TARGET", raising=False)
    return tmp_path


def backend(call):
    """Call the build backend as pip does, in a process of its own, and return what it prints."""
    code = f"from hatchling.build import *; print({call})"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def built_wheel():
    """The new wheel's one tag, and the content of each library in it by name."""
    name = backend("build_wheel('dist')")
    (tag,) = parse_wheel_filename(name)[3]
    with zipfile.ZipFile(f"dist/{name}") as wheel:
        kernels = zipfile.Path(wheel, "kmquant/kernels/")
        return tag, {file.name: file.read_bytes() for file in kernels.iterdir()}


def only_compilers(monkeypatch, **scripts):
    """Leave nothing on PATH but these shell scripts."""
    Path("bin").mkdir()
    for name, script in scripts.items():
        Path("bin", name).write_text(f"#!/bin/sh\nPATH='{os.environ['PATH']}'\n{script}\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", os.path.abspath("bin"))


@needs_cc
def test_a_working_compiler_builds_a_wheel_that_this_python_accepts(project):
    assert "ziglang" not in backend("get_requires_for_build_wheel()")
    tag, libraries = built_wheel()
    assert tag in set(sys_tags())
    Path("unpacked.so").write_bytes(libraries["_baseline.so"])
    assert ctypes.CDLL(str(project / "unpacked.so")).answer() == 42


@pytest.mark.skipif(os.name == "nt", reason="the compilers are shell scripts")
@pytest.mark.parametrize(
    "scripts",
    [
        {},
        {"cc": "echo 'No developer tools were found' >&2; exit 1"},
        {"cc": "exit 0"},
        {"cc": 'while [ "$1" != -o ]; do shift; done; echo for another CPU >"$2"'},
    ],
    ids=["absent", "fails", "writes nothing", "writes what cannot load"],
)
def test_zig_takes_the_place_of_a_useless_compiler(project, monkeypatch, scripts):
    only_compilers(monkeypatch, **scripts)
    assert hatch_build.ZIG_REQUIREMENT in backend("get_requires_for_build_wheel()")
    assert b"-mcpu=baseline" in built_wheel()[1]["_baseline.so"]


@needs_cc
def test_the_first_compiler_that_works_is_used(project, monkeypatch):
    source = project / "kmquant/kernels/c/cpu.c"
    only_compilers(monkeypatch, cc="exit 1", clang=f'{CC} "$@"', mine=f'{CC} "$@"')
    assert hatch_build.system_compiler(source) == ["clang"]
    monkeypatch.setenv("CC", "mine -g")
    assert hatch_build.system_compiler(source) == ["mine", "-g"]
    monkeypatch.setenv("CC", "missing")
    assert hatch_build.system_compiler(source) == ["clang"]


@pytest.mark.parametrize(
    ("target", "triple", "names"),
    [
        ("manylinux_2_17_aarch64", "aarch64-linux-gnu.2.17", "_baseline.so"),
        ("macosx_11_0_x86_64", "x86_64-macos.11.0", "_avx2.so _avx512.so _baseline.so"),
        ("win_amd64", "x86_64-windows-gnu", "_avx2.dll _avx512.dll _baseline.dll"),
    ],
)
def test_a_cross_build_holds_its_own_kernels_and_leaves_the_checkouts(
    project, monkeypatch, target, triple, names
):
    kernels = project / "kmquant/kernels"
    for name in ("_baseline.so", "_avx2.so"):
        (kernels / name).write_text("native")
    monkeypatch.setenv("KMQUANT_TARGET", target)
    tag, libraries = built_wheel()
    assert str(tag) == f"py3-none-{target}"
    assert sorted(libraries) == names.split()
    for name, arguments in libraries.items():
        assert f"-target {triple} ".encode() in arguments
        assert (b"-mavx" in arguments) == ("avx" in name)
    assert [file.read_text() for file in kernels.glob("_*")] == ["native"] * 2


def test_a_mac_wheel_is_tagged_for_one_cpu_even_by_a_universal_python(monkeypatch):
    monkeypatch.setattr("sysconfig.get_platform", lambda: "macosx-10.13-universal2")
    monkeypatch.setattr(platform, "mac_ver", lambda: ("15.3", ("", "", ""), "arm64"))
    monkeypatch.setattr(sys, "platform", "darwin")
    assert hatch_build.native_platform() == "macosx_15_0_arm64"


def test_wheels_and_installs_use_the_same_zig():
    requirements = (ROOT / "tools/requirements.txt").read_text().splitlines()
    assert hatch_build.ZIG_REQUIREMENT in requirements


@pytest.fixture
def action(tmp_path):
    """Runs the action's last step as GitHub's runner would, and returns its code and summary."""
    if os.name == "nt":
        pytest.skip("the bash on PATH need not be the one that GitHub's runner uses")
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    assert "${{" not in step["run"]
    summary = tmp_path / "posted.md"

    def run(path, config=""):
        values = {
            "${{ steps.install.outputs.python }}": sys.executable,
            "${{ steps.install.outputs.libraries }}": os.environ.get("LD_LIBRARY_PATH", ""),
            "${{ inputs.path }}": path,
            "${{ inputs.config }}": config,
        }
        env = {name: values[expression] for name, expression in step["env"].items()}
        env |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary)}
        summary.write_text("")
        bash = ["bash", "-eo", "pipefail", "-c", step["run"]]
        code = subprocess.run(bash, cwd=tmp_path, env=os.environ | env).returncode
        return code, summary.read_text(encoding="utf-8")

    return run


def test_the_action_posts_its_summary_and_takes_inputs_as_text(action, tmp_path):
    folder = tmp_path / '--my "art"; $(touch ran) *'
    folder.mkdir()
    image = Path(shutil.copy(ROOT / "sample_images/logo.png", folder))
    before = image.read_bytes()
    (tmp_path / "few colours.toml").write_text("colors = 4")
    code, summary = action(folder.name, config="few colours.toml")
    assert code == 3 and "logo" in summary
    assert image.read_bytes() == before and not (tmp_path / "ran").exists()

    assert action(folder.name, config="missing.toml") == (2, "")

    shrink = [sys.executable, "-m", "kmquant", "compress", "--in-place", folder]
    subprocess.run(shrink, check=True)
    code, summary = action(folder.name)
    assert code == 0 and summary


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for Python is a shell script")
def test_the_actions_python_finds_its_library_outside_the_hosted_tool_cache(tmp_path):
    python = tmp_path / "my tools/bin/python"
    python.parent.mkdir(parents=True)
    (tmp_path / "my tools/lib").mkdir()
    (tmp_path / "my tools/lib/libpython.so").touch()
    python.write_text(
        '#!/bin/sh\n[ -f "${LD_LIBRARY_PATH%%:*}/libpython.so" ] || exit 127\n'
        'if [ "$3" = venv ]; then mkdir -p "$4/bin"; cp "$0" "$4/bin"; fi\n'
    )
    python.chmod(0o755)
    outputs = tmp_path / "outputs"
    runner = {"RUNNER_TEMP": str(tmp_path), "RUNNER_OS": "Linux", "GITHUB_OUTPUT": str(outputs)}
    values = {"${{ steps.python.outputs.python-path }}": str(python)}
    for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][1:]:
        env = {name: values.get(expression, "") for name, expression in step["env"].items()}
        bash = ["bash", "-eo", "pipefail", "-c", step["run"]]
        assert subprocess.run(bash, env=os.environ | runner | env).returncode == 0
        for name, value in (line.split("=", 1) for line in outputs.read_text().splitlines()):
            values["${{ steps.install.outputs." + name + " }}"] = value


HOOKS = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())


@pytest.mark.parametrize("hook", HOOKS, ids=lambda hook: hook["id"])
def test_a_hook_takes_the_files_that_a_walk_would(hook):
    taken = ["a.png", "-v1.png", "v1.2/a.b.GIF", "a.apng", "a.webp", "b/a.jpg", "a.JPEG"]
    passed_over = [".a.png", ".github/a.png", "b/.cache/c/a.png", "b/.a.gif", "a.png.txt", "a.svg"]
    assert [name for name in taken + passed_over if re.search(hook["files"], name)] == taken


@pytest.mark.parametrize(("hook", "code"), list(zip(HOOKS, (0, 3), strict=True)))
@pytest.mark.parametrize(
    ("args", "name"), [(None, "-v1.png"), (["-k", "4"], "a.png"), (["-k", "4", "--"], "-v1.png")]
)
def test_a_hook_takes_a_dashed_name_and_a_users_args(tmp_path, hook, code, args, name):
    shutil.copy(ROOT / "sample_images/logo.png", tmp_path / name)
    command = [sys.executable, "-m", *shlex.split(hook["entry"]), *(args or hook["args"]), name]
    assert subprocess.run(command, cwd=tmp_path).returncode == code
