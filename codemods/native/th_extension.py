from collections import defaultdict
from pathlib import Path

from codemods.native.th_names import (
    TENSOR_API,
    extension_folder,
    is_built_with_ffi,
    needs_a_port,
    th_mentions,
    way_forward,
)
from migrate.native import NativeCode, NativeProject, NativeRule, Node
from migrate.rewrite import ALWAYS, Answer, review

rule = NativeRule(
    "cpp-th-extension",
    "Report an extension that is written against TH's C API",
    why="""THFloatTensor, THCudaTensor and their functions are gone, so the extension has to be ported as a whole.
        It gets one finding; where a torch.utils.ffi script builds it, that is the finding of ffi-extension.""",
    before="""
        #include <TH/TH.h>
        int relu_forward(THFloatTensor *input, THFloatTensor *output);
    """,
    releases=ALWAYS,
)


def place(code: NativeCode) -> Node | None:
    mentions = th_mentions(code)
    of_tensors = next((node for node in mentions if TENSOR_API.fullmatch(node.text)), None)
    return of_tensors or (mentions[0] if mentions and needs_a_port(code) else None)


def extensions(project: NativeProject) -> dict[Path, list[NativeCode]]:
    """The files of each, the one to report first."""
    found = defaultdict(list)
    for code in project.files.values():
        if place(code) and not is_built_with_ffi(code):
            found[extension_folder(code.source.path)].append(code)
    for files in found.values():
        files.sort(key=lambda code: (code.source.path.suffix != ".c", "h" in code.source.path.suffix, code.source.path))
    return found


@rule.on_syntax("file")
def th_code(code: NativeCode, _: Node) -> Answer:
    folder = extension_folder(code.source.path)
    files = code.project.survey(extensions).get(folder)
    if not files or files[0] is not code or not (node := place(code)):
        return None
    names = [file.source.path.name for file in files]
    which = "this file uses" if len(files) == 1 else f"{len(files)} files of this extension use"
    return review(node, f"{which} TH's C API, which is gone; {way_forward(' '.join([folder.name, *names]))}")
