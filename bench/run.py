"""Runs ortpin beside its rivals, from programs that are already built, and prints each ratio with its target.

The exit status is 1 if a result is wrong, a program fails or a target is missed. docs/speed.md has the method.
"""

import argparse
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("ORTPIN_CACHE") or Path.home() / ".cache" / "ortpin")

Command = Sequence[str | int | float | Path]
Times = dict[str, float]


@dataclass(frozen=True)
class Workload:
    model: str
    height: int
    width: int
    white: float
    frames: int

    @property
    def name(self) -> str:
        return f"{self.model} {self.width}x{self.height}"


WEBGPU_WORKLOADS = (
    Workload("super-resolution", 224, 224, 1, 48),
    Workload("sinet", 320, 320, 0.016, 30),
    Workload("yunet", 1088, 1920, 255, 18),
    Workload("animevideov3", 270, 480, 1, 18),
    Workload("animevideov3", 540, 960, 1, 12),
)
CUDA_WORKLOADS = (
    Workload("super-resolution", 224, 224, 1, 96),
    Workload("sinet", 320, 320, 0.016, 96),
    Workload("yunet", 1088, 1920, 255, 36),
    Workload("animevideov3", 270, 480, 1, 24),
    Workload("animevideov3", 540, 960, 1, 12),
)
# Each of ortpin's modes on CUDA, its rival, and the targets for the geometric mean and for each workload.
CUDA_TARGETS = (
    ("frames", "ring3", 1.1, 0.95),
    ("frames-pinned", "pinned3", 1.05, None),
    ("frames-device", "captured3", 1 / 1.1, None),
    ("tensors", "graph3", 1.3, None),
    ("frames-blocking", "ring", 1, None),
    ("prepare", "ring3-start", 1, None),
    ("stored", "ring3-start", 2, None),
    ("stored-memory", "ring3-memory", None, None),
)
# What --row takes, and the modes of both programs that each needs.
CUDA_ROWS = {
    "frames": "frames ring3",
    "frames-pinned": "frames-pinned pinned3",
    "frames-device": "frames-device captured3",
    "tensors": "tensors graph3",
    "frames-blocking": "frames-blocking ring",
    "prepare": "prepare ring3",
    "video": "frames video video-blocking",
}
DIRECTML_WORKLOADS = (
    Workload("super-resolution", 224, 224, 1, 120),
    Workload("animevideov3", 270, 480, 1, 48),
    Workload("relu", 1080, 1920, 1, 48),
)

# By bench_pixels's name for the work: its title, and each rival's target.
PIXEL_WORKLOADS: dict[str, tuple[str, dict[str, float | None]]] = {
    "shrink": ("1080p I420 to 256x256 floats", {"zimg": 1, "libyuv": None}),
    "full": ("1080p I420 to 1080p floats", {"libyuv": 1, "zimg": None}),
    "mask": ("256x256 float mask to 1080p bytes", {"zimg": 1}),
}


@dataclass(frozen=True)
class Row:
    """Times are in milliseconds. `target` is the least that the rival's time, divided by ortpin's, may be."""

    work: str
    time: float
    rival: str
    rival_time: float
    target: float | None = None
    blocking_time: float | None = None

    @property
    def is_missed(self) -> bool:
        return self.target is not None and self.rival_time / self.time < self.target

    def __str__(self) -> str:
        blocking = f"{self.blocking_time:.4g}" if self.blocking_time else ""
        verdict = f"{self.target:.2f} {'MISSED' if self.is_missed else 'met'}" if self.target else ""
        ratio = f"{self.rival_time / self.time:.2f}"
        return line(self.work, f"{self.time:.4g}", blocking, self.rival, f"{self.rival_time:.4g}", ratio, verdict)


def line(*cells: str) -> str:
    return "{:<42} {:>9} {:>9}  {:<12} {:>9} {:>6}  {}".format(*cells).rstrip()


def run(command: Command, modes: str, verbose: bool) -> Times:
    words = [str(word) for word in command]
    environment = {"MODES": modes, **os.environ, "ORT_DISABLE_TELEMETRY": "1"}
    result = subprocess.run(words, env=environment, capture_output=True, text=True, errors="replace", check=False)
    if verbose:
        print(result.stderr, result.stdout, sep="", end="", file=sys.stderr)
    if result.returncode or "=WRONG" in result.stdout:
        sys.exit(f"This failed, or gave a wrong result: {' '.join(words)}\n{result.stdout}\n{result.stderr}")
    return {name: float(time) for name, time in re.findall(r" ([\w-]+)=([\d.e+-]+)(?=\s|$)", result.stdout)}


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def race(self, *commands: Command, rivals: str = "", more: str = "") -> Times:
        modes = f"frames tensors {rivals} {more}" + (
            "" if self.options.no_blocking else " frames-blocking tensors-blocking"
        )
        return self.time_modes(modes, *commands)

    def time_modes(self, modes: str, *commands: Command) -> Times:
        """The programs take turns, and each mode gets the median of its passes."""
        times: defaultdict[str, list[float]] = defaultdict(list)
        for _ in range(self.options.passes):
            for command in commands:
                for mode, time in run(command, modes, self.options.verbose).items():
                    times[mode].append(time)
        return {mode: median(passes) for mode, passes in times.items()}

    def runtime(self, system: str) -> Path:
        return Path(self.options.runtime or CACHE / "runtimes" / "1.31.1" / system).resolve()

    def program(self, system: str, name: str) -> Path:
        folder = Path(self.options.build)
        return require((folder / system if (folder / system).is_dir() else folder) / "bin" / name)

    def model(self, name: str) -> Path:
        generated = Path(self.options.build) / "models" / f"{name}.onnx"
        return require(generated if generated.exists() else Path(self.options.models) / f"{name}.onnx")

    def wants(self, name: str) -> bool:
        return not self.options.only or any(word in name for word in self.options.only)

    def webgpu(self) -> Iterator[Row]:
        runtime, device = self.runtime("linux"), f"webgpu/{self.options.device}"
        results = []
        for work in (work for work in WEBGPU_WORKLOADS if self.wants(work.name)):
            arguments = (self.model(work.model), work.height, work.width, work.white, work.frames)
            times = self.race(
                (self.program("linux", "baseline_webgpu"), runtime / "libonnxruntime.so.1", *arguments),
                (self.program("linux", "bench_stream"), runtime, device, *arguments),
                rivals="fixed pixels rgba-replay",
                more=video_modes(work),
            )
            results.append(times)
            yield from compare_video(work, times, 1.3)
            yield compare(work.name, times, "frames", "rgba-replay", 0.95)
            yield compare(work.name, times, "tensors", "fixed")
        if len(results) == len(WEBGPU_WORKLOADS):
            means = {mode: geometric_mean(times[mode] for times in results) for mode in results[0] if is_timed(mode)}
            yield compare("geometric mean", means, "frames", "pixels")
            yield compare("geometric mean", means, "frames", "rgba-replay", 1)
            yield compare("geometric mean", means, "tensors", "fixed", 1.2)

    def cuda(self) -> Iterator[Row]:
        if not self.options.cuda_runtime:
            sys.exit("cuda needs --cuda-runtime, the folder of an ONNX Runtime with the CUDA provider.")
        runtime = require(Path(self.options.cuda_runtime) / "libonnxruntime.so")
        baseline, own = self.program("linux", "baseline_cuda"), self.program("linux", "bench_stream")
        rows = self.options.row or CUDA_ROWS
        targets = [each for each in CUDA_TARGETS if ("prepare" if each[0].startswith("stored") else each[0]) in rows]
        results = []
        for work in (work for work in CUDA_WORKLOADS if self.wants(work.name) and (targets or video_modes(work))):
            arguments = (self.model(work.model), work.height, work.width, work.white, work.frames)
            modes = " ".join(CUDA_ROWS[row] for row in rows if row != "video" or video_modes(work))
            rival_commands = [(baseline, runtime, *arguments)] if targets else []
            times = self.time_modes(modes, *rival_commands, (own, runtime, f"cuda/{self.options.device}", *arguments))
            if "captured3" in times:
                nhwc = run((baseline, runtime, *arguments, "prefer_nhwc=1"), "captured3", self.options.verbose)
                times["captured3"] = min(times["captured3"], nhwc["captured3"])
            results.append(times)
            for mode, rival, _, least in targets:
                yield Row(f"{work.name}, {mode}", times[mode], rival, times[rival], least)
            yield from compare_video(work, times, 1.5)
        for mode, rival, target, _ in targets if len(results) == len(CUDA_WORKLOADS) else ():
            own_mean, rival_mean = (geometric_mean(times[name] for times in results) for name in (mode, rival))
            yield Row(f"geometric mean, {mode}", own_mean, rival, rival_mean, target)

    def isolation(self) -> Iterator[Row]:
        """The rival is ortpin itself, in process. The rows for CUDA need --cuda-runtime."""
        program = (self.program("linux", "bench_isolation"), self.runtime("linux"), self.model("mnist-8"))
        if self.wants("mnist-8"):
            times = self.race((*program, "run"), *[(*program, "open"), (*program, "open-isolated")] * 3)
            yield Row("mnist-8, a plain run", times["isolated"], "in process", times["in-process"], 1 / 1.5)
            yield Row("mnist-8, opening", times["open-isolated"], "same + 50 ms", times["open"] + 50, 1)
        targets = {"frames-pinned": 1 / 1.1, "frames": 1 / 1.3}
        results: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
        for work in (work for work in CUDA_WORKLOADS if self.options.cuda_runtime and self.wants(work.name)):
            runtime = require(Path(self.options.cuda_runtime) / "libonnxruntime.so")
            arguments = (self.model(work.model), work.height, work.width, work.white, work.frames)
            command = (self.program("linux", "bench_stream"), runtime, f"cuda/{self.options.device}", *arguments)
            ways = ("isolated", "") * self.options.passes
            passes = [run(command, " ".join([*targets, way]), self.options.verbose) for way in ways]
            for mode in targets:
                isolated, own = (median(times[mode] for times in passes[first::2]) for first in (0, 1))
                results[mode, "isolated"].append(isolated)
                results[mode, "own"].append(own)
                yield Row(f"{work.name}, {mode}", isolated, "in process", own)
        for mode, target in targets.items():
            if len(results[mode, "own"]) == len(CUDA_WORKLOADS):
                isolated, own = (geometric_mean(results[mode, way]) for way in ("isolated", "own"))
                yield Row(f"geometric mean, {mode}", isolated, "in process", own, target)

    def directml(self) -> Iterator[Row]:
        runtime, device = self.runtime("windows"), f"directml/{self.options.device}"
        packed = Path(os.environ.get("RIG", "")) / "run"
        rig = [] if sys.platform == "win32" else [packed if "RIG" in os.environ else ROOT / "tests" / "rig" / "run"]
        for work in (work for work in DIRECTML_WORKLOADS if self.wants(work.name)):
            size = (self.model(work.model), work.height, work.width)
            times = self.race(
                (*rig, self.program("windows", "baseline_directml.exe"), runtime, *size, work.frames),
                (*rig, self.program("windows", "bench_stream.exe"), runtime, device, *size, work.white, work.frames),
                rivals="pixels ring" if work.model == "relu" else "pixels resident",
            )
            yield compare(work.name, times, "frames", "pixels")
            if work.model == "relu":
                yield compare(work.name, times, "frames", "ring", 3)
                yield compare(work.name, times, "tensors", "ring", 1.5)
            else:
                yield compare(work.name, times, "frames", "resident", 1 / 1.1)
                yield compare(work.name, times, "tensors", "resident", 1 / 1.1)

    def cpu(self) -> Iterator[Row]:
        program = (self.program("linux", "bench_cpu"), self.runtime("linux"))
        if self.wants("mnist-8"):
            times = self.race((*program, "plain", self.model("mnist-8")))
            yield Row("mnist-8, a plain run", times["ortpin"], "raw", times["raw"], 1 / 1.03)
            yield Row("mnist-8, on one thread", times["ortpin"], "raw", times["raw_one_thread"], 1 / 1.03)
        for work in (work for work in WEBGPU_WORKLOADS if video_modes(work) and self.wants(work.name)):
            arguments = (self.model(work.model), work.height, work.width, work.white, work.frames)
            stream = (self.program("linux", "bench_stream"), self.runtime("linux"), "cpu", *arguments)
            yield from compare_video(work, self.race(stream, more=video_modes(work)), 1.3)
        if self.wants("convert"):
            times = self.race((*program, "convert"))
            yield Row("convert 4K RGBA8 to floats and back", times["ortpin"], "pixels", times["loops"], 2)
        if self.wants("tiles"):
            times = self.race((*program, "tiles", self.model("relu")))
            yield Row("tiles, relu 6400x3240", times["large"], "10 x 1080p", 10 * times["small"], 10 / 11)
        audio = (self.program("linux", "bench_audio"), self.runtime("linux"))
        if self.wants("audio call"):
            times = self.race((*audio, "call", self.model("audio_double")))
            yield Row("audio, a process call, median", times["median"], "the block", 64 / 48)
            yield Row("audio, a process call, 99.9th percentile", times["p999"], "the block", 64 / 48, 100)
        if self.wants("audio nafx"):
            times = self.race((*audio, "offline", self.model("nafx")))
            yield Row("audio, nafx offline", times["ortpin"], "plain runs", times["plain"], 1 / 1.05)
        for name, (title, rivals) in PIXEL_WORKLOADS.items():
            if self.wants(f"pixels {name}"):
                times = self.race((self.program("linux", "bench_pixels"), name))
                for rival, target in rivals.items():
                    yield Row(title, times["ortpin"], rival, times[rival], target)


def is_timed(mode: str) -> bool:
    """The baseline also prints how long it took to start."""
    return mode not in ("device", "session", "first")


def compare(work: str, times: Times, mode: str, rival: str, target: float | None = None) -> Row:
    return Row(f"{work}, {mode}", times[mode], rival, times[rival], target, times.get(f"{mode}-blocking"))


def video_modes(work: Workload) -> str:
    return "video video-blocking" if work.model == "sinet" else ""


def compare_video(work: Workload, times: Times, most: float) -> Iterator[Row]:
    """1080p NV12 in and a 1080p mask out may take `most` times as long as frames of the model's own size."""
    if "video" in times:
        own_size = f"{work.width}x{work.height}"
        yield Row(
            f"{work.model}, 1080p NV12", times["video"], own_size, times["frames"], 1 / most, times["video-blocking"]
        )


def require(path: Path) -> Path:
    if not path.exists():
        sys.exit(f"{path} is missing. `make bench` builds the programs, and --models names the trained models.")
    return path.resolve()


def main() -> int:
    models = os.environ.get("ORTPIN_TEST_SHARED_MODELS") or ROOT.parent / "shared" / "models"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("providers", nargs="*", metavar="webgpu|cuda|directml|cpu|isolation", help="by default all")
    parser.add_argument("--only", action="append", metavar="NAME", help="only work whose name contains this")
    parser.add_argument("--row", action="append", choices=CUDA_ROWS, help="for cuda, only these rows")
    parser.add_argument("--build", default=ROOT / "build", help="has linux/bin, windows/bin and models/relu.onnx")
    parser.add_argument("--runtime", help="ONNX Runtime's folder, when one system's providers are run")
    parser.add_argument("--cuda-runtime", help="the folder of an ONNX Runtime with the CUDA provider")
    parser.add_argument("--models", default=models, help="the folder of the trained models")
    parser.add_argument("--device", default="gpu", help="ortpin's adapter; the rivals take the system's first")
    parser.add_argument("--passes", type=int, default=3, help="how often each program runs")
    parser.add_argument("--no-blocking", action="store_true", help="leave out the blocking calls, which have no target")
    parser.add_argument("--verbose", action="store_true", help="show what the programs print")
    options = parser.parse_args()
    bench = Bench(options)
    parts: dict[str, Callable[[], Iterator[Row]]] = {
        "webgpu": bench.webgpu,
        "cuda": bench.cuda,
        "directml": bench.directml,
        "cpu": bench.cpu,
        "isolation": bench.isolation,
    }
    if not set(options.providers) <= set(parts):
        parser.error(f"the providers are {', '.join(parts)}")
    missed = False
    for provider in options.providers or parts:
        print(line(provider, "ms", "blocking", "rival", "ms", "ratio", "target"), flush=True)
        for row in parts[provider]():
            print(row, flush=True)
            missed |= row.is_missed
        print()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
