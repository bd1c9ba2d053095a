"""Each change that is only reported, and the look-alikes that are not."""

import pytest

VECTOR = "std::vector<float> v(n); "

REPORTED = [
    ("cpp-renamed-api", "at::Scalar(t.sum()).toFloat();", "t.sum().item()"),
    ("cpp-tensor-type", "at::ScalarType s = t.dtype();", "t.scalar_type()"),
    ("cpp-tensor-type", "const at::Type& k = t.type();", "TensorOptions"),
    ("cpp-tensor-type", "t.type().ID();", "scalar_type()"),
    ("cpp-thc", "THCudaBlas_Sgemm(s);\nTHCudaBlas_Dgemm(s);", "column-major"),
    ("cpp-thc", "if (n) THAssert(n > 1); else g();", "needs braces"),
    ("cpp-thc", "THCDeviceTensor<float, 2> d;", "PackedTensorAccessor64"),
    ("cpp-thc", "auto s = at::globalContext().getTHCState(); g(s);", "THCState is gone"),
    ("cpp-th-extension", "THCudaTensor_data(s, a);\nTHFloatTensor_size(b, 0);", "at::Tensor"),
    ("cpp-byte-mask", "auto m = at::zeros({n}, at::kByte); m += 1; t.masked_fill_(m, 0);", "m.to(at::kBool)"),
    ("cpp-byte-mask", "auto m = t > u; m.data_ptr<uint8_t>();", "read it as bool"),
    ("cpp-byte-mask", "return 1 - (t > u);", "~(t > u)"),
    ("cpp-out-resize", "auto o = at::zeros({n}); at::masked_select_out(o, t, u);", "o = at::masked_select(t, u)"),
    ("cpp-out-resize", "auto o = at::zeros({1}), a = at::ones({n, n}); at::add_out(o, a, u);", "o = at::add(a, u)"),
    ("cpp-kept-strides", "auto a = at::zeros_like(t);\nauto b = u.clone(); g(a.data_ptr(), b.data_ptr());", "a, b"),
    ("cpp-result-dtype", "auto i = t.to(at::kLong); return i / n;", 'at::div(i, n, "trunc")'),
    ("cpp-result-dtype", "auto i = std::get<1>(t.max(0)); i /= 2;", 'i.div_(2, "trunc")'),
    ("cpp-result-dtype", "t.argmax().div(n);", 'div(n, "trunc")'),
    ("cpp-result-dtype", "at::full({n}, -1);", "at::full({n}, -1, at::kFloat)"),
    ("cpp-result-dtype", "at::arange(t.size(0));", "now gives Long"),
    ("cpp-blob-lifetime", VECTOR + "return torch::from_blob(v.data(), {n}).contiguous();", "memory of v"),
    ("cpp-blob-lifetime", VECTOR + "auto w = torch::from_blob(&v[0], {n}); return t.mm(w);", ".clone()"),
    (
        "cpp-blob-lifetime",
        "at::Tensor i; { int64_t a[2]; i = at::from_blob(a, {2}, k); } return t.index({i});",
        "memory of a",
    ),
    ("cpp-blob-lifetime", "std::vector<int> v; return at::from_blob(v.data(), {n}).clone();", "reads floats"),
    ("cpp-index", "t.index({u}) = 1;", "t.index_put_({u}, 1)"),
    ("cpp-index", "t.index({Slice(), u}).fill_(1);", "changes nothing"),
    ("cpp-dangling-list", "at::IntArrayRef s = {n, 1}; s = g();", "std::vector<int64_t>"),
    ("cpp-dangling-list", "struct S { at::IntArrayRef s; S(int n) : s({n, 1}) {} };", "std::vector"),
    ("cpp-zero-channels", "torch::nn::Conv2d(0, 4, 1);", "no input channels"),
    ("cpp-zero-channels", "int c = 3 / 4; torch::nn::Conv2d m(torch::nn::Conv2dOptions(3, c, 1));", "c is 0"),
    ("cpp-zero-channels", "int c = 0; torch::nn::Conv1d m(c * n, 4, 1); c = 8;", "no input channels"),
]

QUIET = [
    "at::Scalar(n); at::ScalarType s = t.scalar_type(); auto d = t.dtype();",
    "return (1 - t) + (1 - (n > 0)) + (1 - (t > u).to(at::kFloat));",
    "auto m = (t > u).to(at::kByte); m.data_ptr<uint8_t>();",
    "auto o = at::empty({0}); at::masked_select_out(o, t, u); at::max_out(t, t, u);",
    "auto a = at::zeros_like(t); return a + 1;",
    "TORCH_CHECK(t.is_contiguous()); auto a = at::zeros_like(t); g(a.data_ptr());",
    "auto a = t.clone(at::MemoryFormat::Contiguous); g(a.data_ptr());",
    "auto a = at::empty_like(t); g(a.data_ptr(), a.stride(0));",
    "g(t / 2, n / 2, t.size(0) / 2, t.argmax().to(at::kFloat) / n);",
    "at::full({n}, 0.5); at::full({n}, -1, t.options()); at::arange(n, at::kLong);",
    VECTOR + "return torch::from_blob(v.data(), {n}).clone();",
    VECTOR + "auto w = torch::from_blob(v.data(), {n}); w.copy_(t); u.copy_(w);",
    VECTOR + "auto w = torch::from_blob(v.data(), {n}); w = w.clone(); return w;",
    "static float a[2]; return torch::from_blob(a, {2});",
    "t.index({Slice(), 0, n}) = 1; auto x = t.index({u}); table.index(n) = 1;",
    "int c = 0; c += n; torch::nn::Conv2dOptions(c, 8 / 4, 1);",
    "int c = 0; read(c); torch::nn::Conv2dOptions(c, 3 / 4.0 * 8, 1);",
    "int c = 0; for (;;) { if (c) torch::nn::Conv2dOptions(c, 4, 1); c++; }",
]


@pytest.mark.parametrize(("rule", "statements", "advice"), REPORTED)
def test_reported_once_and_not_rewritten(in_function, rule, statements, advice):
    after, (finding,) = in_function(statements)
    assert (after, finding.rule, finding.status) == (statements, rule, "review")
    assert advice in finding.message + finding.likely_edit


@pytest.mark.parametrize("statements", QUIET)
def test_look_alikes(in_function, statements):
    assert in_function(statements) == (statements, [])


def test_zero_channels_through_a_constructor(apply):
    text = """
        struct GateImpl : torch::nn::Module {
          GateImpl(int64_t planes, int64_t reduction = 16) : squeeze(planes, planes / reduction, 1) {}
          torch::nn::Conv2d squeeze;
        };
        Gate gate(%d);
    """
    assert [(finding.rule, finding.line) for finding in apply(text % 8).reported] == [("cpp-zero-channels", 3)]
    assert not apply(text % 64).reported


def test_a_returned_list_is_reported_and_keeps_its_old_name(apply):
    outcome = apply("at::IntArrayRef f(int64_t n) {\n  at::IntList s = {n, 1};\n  return s;\n}\n")
    assert "at::IntList s" in outcome.text
    assert [(finding.rule, finding.line) for finding in outcome.reported] == [("cpp-dangling-list", 2)]


def test_launches_are_noted_once_in_a_project(apply):
    launch = "void f(at::Tensor t) { k<<<1, 2>>>(); k<<<1, 2, 0>>>(); }"
    notes = apply({"a.cu": launch, "b.cu": launch}).reported
    assert [(note.status, "stream" in note.message) for note in notes] == [("note", True), ("note", False)]
    assert not apply("void f(at::Tensor t) { c10::cuda::CUDAGuard g(t.device()); k<<<1, 2, 0, s>>>(); }").reported
    assert not apply(launch, release=None).reported
