from codemods.api.linalg import as_function
from codemods.api.receivers import is_torch, may_be_torch
from migrate.differences import helper_text
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed_if

rule = Rule(
    "fft",
    "Move the Fourier transforms to torch.fft",
    why="""`torch.fft` is a module today, and its functions work on complex tensors. The old ones kept the real and
    imaginary parts in a last dimension of size 2, and a small helper does the same.""",
    before="spectrum = torch.rfft(torch.rand(4), 1)",
    after="spectrum = rfft_pairs(torch.rand(4), 1)",
    releases=ALWAYS,
)


@rule.on_call("fft", "ifft", "rfft", "irfft")
def transform(code: Code, call: CallSite) -> Answer:
    if not may_be_torch(code, call):
        return None
    # Other libraries' transforms take the signal, or nothing, where a tensor's took the number of its dimensions.
    dimensions = call.arg(0, "signal_ndim")
    is_sure = is_torch(code, call) or code.of(dimensions).const in (1, 2, 3)
    may_be_count = dimensions and code.of(dimensions).any(lambda value: value.is_number or value.is_unknown)
    if not (is_sure or may_be_count or call.is_opaque):
        return None
    edits = as_function(code, call, f"{call.name}_pairs", *helper_text(f"fourier.{call.name}_pairs"))
    return fixed_if(is_sure, call.node, f"torch.{call.name} is gone", *edits)


@rule.on_call("stft")
def short_time(code: Code, call: CallSite) -> Answer:
    if not may_be_torch(code, call) or call.keyword("return_complex"):
        return None
    edits = (
        code.edit.add_argument(call.node, "return_complex=True"),
        code.edit.wrap(call.node, "{torch}.view_as_real({it})"),
    )
    message = "stft gave (real, imaginary) pairs, and gives complex numbers today"
    return fixed_if(is_torch(code, call) and not call.is_opaque, call.node, message, *edits)
