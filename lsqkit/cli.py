"""The `lsqkit` command. The settings that `lsqkit start` gives to JupyterLab are in the folder `jupyter`."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_state_path

from .exercises import progress
from .exercises.folder import copy_course, write_whole
from .homework import commands as teaching

KIT = Path(__file__).parent
SNAP_BROWSERS = ["/snap/bin/firefox", "/snap/bin/chromium"]  # a Snap may not read a hidden folder


def keep_pictures(model: dict, **_: object) -> None:
    """Jupyter calls this before it saves. Sliders die with their kernel, so a demo is saved as its picture alone."""
    if model["type"] == "notebook":
        for cell in model["content"]["cells"]:
            for output in cell.get("outputs", []):
                if "image/png" in output.get("data", {}):
                    output["data"].pop("application/vnd.jupyter.widget-view+json", None)


def open_lab(folder: Path, options: Namespace) -> None:
    """Run JupyterLab in this very process, so that Ctrl-C goes straight to it on every system."""
    from jupyterlab.labapp import LabApp

    if version("ipywidgets").startswith("7."):  # it is allowed, since Colab has it
        sys.exit("lsqkit: JupyterLab cannot show the sliders of ipywidgets 7. Run: pip install --upgrade ipywidgets")
    settings = [os.getenv("JUPYTER_CONFIG_PATH"), str(KIT / "jupyter")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, settings))
    if any(map(os.path.exists, SNAP_BROWSERS)):  # Jupyter sends the browser to a file, which is usually hidden
        os.environ.setdefault("JUPYTER_RUNTIME_DIR", str(Path.home() / "jupyter-runtime"))
    lesson = progress.where_left_off(folder)
    arguments = [
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{quote(lesson)}",
        f"--LabApp.extra_labextensions_path={KIT / 'labextensions'}",
        "--log-level=WARN",  # or the learner's progress would scroll away
        "--allow-root",  # as in a container
    ]
    if "WSL_DISTRO_NAME" in os.environ:  # a browser in Windows cannot open that file at all
        arguments.append("--ServerApp.use_redirect_file=False")
    if options.no_browser:
        arguments.append("--no-browser")
    if options.port:
        arguments.append(f"--port={options.port}")
    server = LabApp.initialize_server(arguments)
    print(f"Opening {lesson}. Stop with Ctrl-C.\n{server.running_server_info(kernel_count=False)}", flush=True)
    server.start()


def start(options: Namespace) -> int:
    memory = user_state_path("lsqkit") / "last_folder"
    known = ["my-course", "../my-course"]  # the second is for someone who is inside it
    with suppress(OSError):
        known.insert(1, os.fsdecode(memory.read_bytes()))
    folder = Path(options.folder or next(filter(os.path.isdir, known), known[0])).expanduser().resolve()
    try:
        copy_course(folder)
    except OSError as error:
        sys.exit(f"lsqkit: cannot write to {error.filename or folder}: {error.strerror}. Choose another folder.")
    with suppress(OSError):
        write_whole(memory, bytes(folder))
    print(f"Your course is in {folder}.\n{progress.report(folder)}")
    if not options.copy_only:
        open_lab(folder, options)
    return 0


def main(arguments: list[str] | None = None) -> int:
    parser = ArgumentParser(prog="lsqkit", description="A course on least squares and model selection.")
    commands = parser.add_subparsers(required=True, dest="command")
    command = commands.add_parser("start", help="copy the lessons to a folder, and open them in JupyterLab")
    command.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="default: my-course, or the last one used")
    command.add_argument("--copy-only", action="store_true", help="stop after copying")
    command.add_argument("--no-browser", action="store_true", help="print JupyterLab's address instead of opening it")
    command.add_argument("--port", type=int, help="the port for JupyterLab")
    command.set_defaults(run=start)
    teaching.add_to(commands)
    options = parser.parse_args(arguments)
    return options.run(options)
