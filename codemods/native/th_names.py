"""What belongs to TH and THC, the C libraries under old torch, and which extension a file of such code is part of."""

import re
from pathlib import Path

from migrate.native import LARGEST_FILE, NativeCode, NativeProject, Node

TENSOR_API = re.compile(r"TH(C|Cuda)?(Float|Double|Half|Long|Int|Short|Char|Byte)?(Tensor|Storage)(_\w*)?")
TH_NAME = re.compile(
    rf"{TENSOR_API.pattern}|THC[A-Z][a-z]\w*|THCuda\w+|THC_\w+|TH(Float|Double)?Blas_\w*"
    r"|THError|THAssert(Msg)?|THArgCheck|THAlloc|THFree"
)
FFI_IMPORT = re.compile(rb"^[ \t]*(from|import)\b.*\btorch\.utils(\.| import .*)ffi\b", re.MULTILINE)
SOURCE_FOLDERS = ("src", "csrc", "cuda", "cpu", "gpu", "include", "generic")
TORCHVISION_OPS = {
    r"(?<![a-z])nms(?![a-z])": "nms",
    r"ps_?roi_?pool": "ps_roi_pool",
    r"(?<!ps)(?<!ps_)(?<!pr)roi_?pool": "roi_pool",
    r"roi_?align|crop_and_resize": "roi_align",
}


def th_mentions(code: NativeCode) -> list[Node]:
    names = (name for name in code.source.mentions if TH_NAME.fullmatch(name) and not code.defines(name))
    return sorted((node for name in names for node in code.source.mentions[name]), key=lambda node: node.start)


def ffi_folders(project: NativeProject) -> set[Path]:
    """The folders that hold a script which builds with `torch.utils.ffi`."""
    folders = set()
    for path in project.paths:
        text = _head(path) if path.suffix == ".py" and path.is_file() else b""
        if b"create_extension" in text and FFI_IMPORT.search(text):
            folders.add(path.parent)
    return folders


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(LARGEST_FILE)
    except OSError:  # reported with the Python files
        return b""


def is_built_with_ffi(code: NativeCode) -> bool:
    return not code.uses_aten and not code.project.survey(ffi_folders).isdisjoint(code.source.path.parents)


def needs_a_port(code: NativeCode) -> bool:
    """Code written against TH alone, where no edit of a line would bring it nearer to compiling."""
    if code.uses_aten:
        return False
    has_tensors = any(TENSOR_API.fullmatch(name) for file in code.unit for name in file.source.mentions)
    return code.source.path.suffix == ".c" or has_tensors or is_built_with_ffi(code)


def extension_folder(path: Path) -> Path:
    return next((folder for folder in path.parents if folder.name not in SOURCE_FOLDERS), path.parent)


def way_forward(clues: str) -> str:
    """What to do with a TH extension, given the names of its files."""
    names = [f"torchvision.ops.{op}" for pattern, op in TORCHVISION_OPS.items() if re.search(pattern, clues.lower())]
    port = "port its C code to at::Tensor and build it with torch.utils.cpp_extension"
    if not names:
        return port
    return f"use {' and '.join(names)} (compare the results: box and rounding conventions differ), or {port}"
