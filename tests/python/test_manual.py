"""The docs' links lead somewhere, and their samples run.

tools/docs/internals/testing.md says how to write a sample.
"""

import contextlib
import functools
import gc
import importlib.util
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

import edgeloam

ROOT = Path(__file__).parents[2]
BUILD = Path(edgeloam.__file__).parents[2]
MANUAL = ROOT / "tools/docs"
LAYERS = ("storage", "query", "engine")
PAGES = sorted(
    [
        *ROOT.glob("*.md"),
        *(page for top in (*LAYERS, "tools", "tests") for page in (ROOT / top).rglob("*.md")),
    ]
)
FENCE = re.compile(r"^```(?P<info>.*)\n(?P<code>(?:.*\n)*?)```$", re.MULTILINE)
INLINE_CODE = re.compile(r"`[^`]*`")


def name_of(page):
    return str(page.relative_to(ROOT))


def prose_of(page):
    return FENCE.sub("", page.read_text())


def links_of(page):
    """Each as the file that it leads to, and its anchor. Links to other sites are left out."""
    for target in re.findall(r"\]\(([^)]*)\)", INLINE_CODE.sub("", prose_of(page))):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page.resolve(), anchor


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    index = MANUAL / "README.md"
    listed = {file for file, _ in links_of(index)} | {index.resolve()}
    assert [page for page in MANUAL.rglob("*.md") if page.resolve() not in listed] == []


def test_lines_are_wrapped():
    too_long = [
        f"{name_of(page)}:{number}"
        for page in PAGES
        if page.name != "CHANGELOG.md"
        for number, line in enumerate(page.read_text().splitlines(), 1)
        if len(line) > 100 and not line.startswith("|")
    ]
    assert too_long == []


@functools.cache
def has_device(kind):
    devices = edgeloam.list_devices()
    return any(one.available and one.device.partition(":")[0] == kind for one in devices)


def has_modules(*names):
    return all(map(importlib.util.find_spec, names))


# What a sample may name after "needs=": how to tell that it is here, and what to say if not.
NEEDS = {
    "torch": (lambda: has_modules("torch", "torch_geometric"), "there is no PyTorch with PyG"),
    "frame": (lambda: has_modules("torch_frame"), "there is no PyTorch Frame"),
    "lightning": (lambda: has_modules("pytorch_lightning"), "there is no Lightning"),
    "thrift": (lambda: has_modules("thrift") and shutil.which("thrift"), "there is no Thrift"),
    "arrow": (
        lambda: has_modules("pyarrow") and (BUILD / "lib/edgeloam/libedgeloam_arrow.so").exists(),
        "this build has no Arrow",
    ),
    "gpu": (lambda: has_device("gpu"), "there is no GPU"),
    "smartssd-sim": (lambda: has_device("smartssd-sim"), "this build has no simulated cards"),
    "smartssd-rtl": (lambda: has_device("smartssd-rtl"), "this build has no simulated RTL"),
    "cards": (
        lambda: {"DRIVE_0", "DRIVE_1"} <= os.environ.keys() and has_device("smartssd"),
        "there are no real cards, with their folders in DRIVE_0 and DRIVE_1",
    ),
    "checkout": (lambda: False, "it builds, installs or benchmarks in the checkout"),
}


@dataclass(frozen=True)
class Sample:
    page: Path
    line: int
    language: str
    code: str
    needs: tuple[str, ...]
    file: str | None

    def __str__(self):
        return "-needs-".join([f"{name_of(self.page)}:{self.line}", *self.needs])

    def lacks(self):
        return [reason for is_here, reason in map(NEEDS.__getitem__, self.needs) if not is_here()]


def samples_of(page):
    text = page.read_text()
    for block in FENCE.finditer(text):
        language, *words = block["info"].split() or [""]
        settings = dict(word.split("=") for word in words)
        line = text.count("\n", 0, block.start()) + 1
        needs = tuple(settings.pop("needs").split(",")) if "needs" in settings else ()
        file = settings.pop("file", None)
        # A misspelt word must not keep a sample from running.
        assert not settings and language in ("sh", "python", "cpp", "cmake", "text"), (page, line)
        if file or language in ("sh", "python", "cpp"):
            yield Sample(page, line, language, block["code"], needs, file)


SAMPLES = [sample for page in PAGES for sample in samples_of(page)]


def free_ports(count):
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [str(probe.getsockname()[1]) for probe in probes]


class Reader:
    """Follows one page from the top, in a folder of its own, which must be the current one."""

    def __init__(self, page):
        self._ahead = [sample for sample in SAMPLES if sample.page == page]
        self._variables = {"train": lambda *_: None}
        self._processes = []
        # The samples' servers and clients stay on loopback, and on ports that are this test's own.
        self._stand_ins = {
            **dict(zip(("7420", "7421", "7422"), free_ports(3), strict=True)),
            "DNS:graphs.example": "IP:127.0.0.1",
            "graphs.example": "127.0.0.1",
            "0.0.0.0": "127.0.0.1",
        }

    def read_through(self, last):
        """Also runs the samples above it that were not selected, since it builds on them."""
        while last in self._ahead:
            sample = self._ahead.pop(0)
            if sample == last or not sample.lacks():
                self._run(sample, only_check=bool(sample.lacks()))

    def close(self):
        self._variables.clear()
        gc.collect()  # Clients go before their servers.
        for process in self._processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _run(self, sample, only_check):
        pattern = "|".join(map(re.escape, self._stand_ins))
        code = re.sub(rf"\b(?:{pattern})\b", lambda found: self._stand_ins[found[0]], sample.code)
        if sample.file:
            Path(sample.file).write_text(code)
        elif sample.language == "python":
            program = compile("\n" * sample.line + code, sample.page, "exec")
            if not only_check:
                exec(program, self._variables)
        elif sample.language == "sh":
            self._call("bash", "-eunc" if only_check else "-euc", f"set -o pipefail\n{code}")
        else:
            self._compile(sample, code)
            if not only_check:
                self._call("./sample")

    def _compile(self, sample, code):
        code = f'#line {sample.line + 1} "{sample.page}"\n{code}'
        if "int main(" not in code:
            head = "#include <edgeloam/edgeloam.h>\nvoid train(const auto&...) {}"
            code = f"{head}\nint main() {{\n{code}}}\n"
        Path("sample.cc").write_text(code)
        self._call(
            *os.environ.get("CXX", "c++").split(),
            *("-std=c++20", "-Wall", "-Werror", "sample.cc", "-o", "sample"),
            *(f"-I{ROOT / layer / 'include'}" for layer in LAYERS),
            *(f"-L{BUILD / 'lib'}", f"-Wl,-rpath,{BUILD / 'lib'}", "-ledgeloam", "-pthread"),
        )

    def _call(self, *command):
        # The output goes to a file, since a server in the background would keep a pipe open.
        with tempfile.TemporaryFile("a+") as output:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            self._processes.append(process)
            status = process.wait(timeout=120)
            output.seek(0)
            print(output.read()[-4000:])
        assert status == 0, " ".join(command)


@pytest.fixture(scope="module")
def sample_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample-data")
    subprocess.run([sys.executable, MANUAL / "sample_data.py", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def reader_of(sample_data, tmp_path_factory):
    """Gives the reader of a page. Asking for another page ends the last one's."""
    with contextlib.ExitStack() as current:

        @functools.lru_cache(maxsize=1)
        def start(page):
            current.close()
            folder = tmp_path_factory.mktemp(page.stem)
            shutil.copytree(sample_data, folder, dirs_exist_ok=True)
            patch = current.enter_context(pytest.MonkeyPatch.context())
            patch.chdir(folder)
            patch.syspath_prepend(folder)
            patch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)
            patch.setenv("CHECKOUT", str(ROOT))
            patch.setenv("GLOO_SOCKET_IFNAME", "lo")
            return current.enter_context(contextlib.closing(Reader(page)))

        yield start


@pytest.mark.filterwarnings("ignore:.*labels are numbered in sorted order:edgeloam.Notice")
@pytest.mark.parametrize("sample", SAMPLES, ids=str)
def test_sample_runs(reader_of, sample):
    if not (BUILD / "bin/edgeloam").exists():
        pytest.skip("this build has no command")
    reader_of(sample.page).read_through(sample)
    if reasons := sample.lacks():
        pytest.skip(f"{sample} was checked but not run: {'; '.join(reasons)}")
