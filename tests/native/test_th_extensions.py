import pytest

BUILD = "from torch.utils.ffi import create_extension\nffi = create_extension('_ext.{0}', sources=['src/{0}.c'])\n"
WRAPPER = "from torch.utils.ffi import _wrap_function\nrun = _wrap_function(lib.run, ffi)\n"


def c_files(name):
    return {
        f"{name}/src/{name}.c": "#include <TH/TH.h>\nint run(THFloatTensor *x) { return THFloatTensor_size(x, 0); }\n",
        f"{name}/src/{name}.h": "int run(THFloatTensor *x);\n",
        f"{name}/src/{name}_cuda.c": "#include <THC/THC.h>\nextern THCState *state;\nint run(THCudaTensor *x);\n",
    }


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("nms", "torchvision.ops.nms"),
        ("roi_pooling", "use torchvision.ops.roi_pool ("),
        ("psroi_pooling", "use torchvision.ops.ps_roi_pool ("),
        ("RoIAlign", "torchvision.ops.roi_align"),
        ("columnmsg", "; port its C code"),
    ],
)
def test_one_finding_for_an_ffi_extension(apply, name, advice):
    files = c_files(name) | {
        f"{name}/build.py": BUILD.format(name),
        f"{name}/_ext/{name}/__init__.py": WRAPPER,
        f"{name}/src/cuda/kernel.cu": "#include <THC/THC.h>\nvoid f() { k<<<1, 1>>>(); THCudaCheck(g()); }\n",
    }
    outcome = apply(files, release="0.3")
    (finding,) = outcome.findings
    assert (finding.rule, finding.path.name, finding.line) == ("ffi-extension", "build.py", 1)
    assert advice in finding.message
    assert {name: content.decode() for name, content in outcome.files.items()} == files


def test_without_a_build_script_each_extension_is_reported_in_its_c_code(apply):
    findings = apply(c_files("nms") | c_files("warp"), release=None).findings
    assert [(f.rule, f.path.name) for f in findings] == [("cpp-th-extension", "nms.c"), ("cpp-th-extension", "warp.c")]
    assert ["torchvision.ops.nms" in finding.message for finding in findings] == [True, False]


def test_a_wrapper_whose_build_script_is_missing_is_reported(apply):
    assert [finding.rule for finding in apply({"nms/__init__.py": WRAPPER}).findings] == ["ffi-extension"]


def test_an_unused_import_goes(apply):
    assert apply({"a.py": "import torch\nfrom torch.utils.ffi import create_extension\n"}).text == "import torch\n"


def test_other_ffis_and_other_c_code_are_not_reported(apply):
    files = {"build.py": "import torch\nfrom cffi import FFI\nffi = FFI()\n", "mask.c": "// THFloatTensor\nint n;\n"}
    assert not apply(files).findings
