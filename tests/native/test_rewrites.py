"""Each mechanical change, and the look-alikes that stay."""

import pytest

# What does not compile or is broken today, and so is rewritten even with no sign of an old version.
BROKEN = [
    ("g(t.data<float>(), q->template data<T>());", "g(t.data_ptr<float>(), q->template data_ptr<T>());"),
    ('AT_DISPATCH_ALL_TYPES(t.type(), "f", [&] {});', 'AT_DISPATCH_ALL_TYPES(t.scalar_type(), "f", [&] {});'),
    (
        'auto& k = t.type(); AT_DISPATCH_ALL_TYPES(k, "f", g);',
        'auto& k = t.type(); AT_DISPATCH_ALL_TYPES(k.scalarType(), "f", g);',
    ),
    ('AT_DISPATCH_ALL_TYPES_AND_HALF(k, "f", g);', 'AT_DISPATCH_ALL_TYPES_AND(at::kHalf, k, "f", g);'),
    ('AT_CHECK(n > 0, "n is ", n); AT_WARN("slow");', 'TORCH_CHECK(n > 0, "n is ", n); TORCH_WARN("slow");'),
    ('AT_CHECK(n, "%d%% of %s", n, name);', 'TORCH_CHECK(n, n, "% of ", name);'),
    ("at::zeros(t.type(), {n, 2});", "at::zeros({n, 2}, t.options());"),
    ("at::arange(t.type(), 0, /* end */ n);", "at::arange(0, /* end */ n, t.options());"),
    ("at::ones(torch::CUDA(at::kInt), {n});", "at::ones({n}, at::device(at::kCUDA).dtype(at::kInt));"),
    ("at::ones(t.type().toScalarType(at::kInt), n);", "at::ones(n, t.options().dtype(at::kInt));"),
    ("auto& k = t.type(); at::ones(k, {n});", "auto& k = t.type(); at::ones({n}, k);"),
    ("t.type().tensor({n}).zero_();", "at::empty({n}, t.options()).zero_();"),
    ("t.type().tensor();", "at::empty({0}, t.options());"),
    ("t.type().tensor({n}, {2});", "at::empty_strided({n}, {2}, t.options());"),
    ("t.type().zeros({u.toCLong()});", "at::zeros({u.item<int64_t>()}, t.options());"),
    ("zeros(n, t.options());", "at::zeros(n, t.options());"),
    ("ones(t.type(), {n});", "at::ones({n}, t.options());"),
    ("at::CPU(at::kInt).tensorFromBlob(p, {n});", "at::from_blob(p, {n}, at::kInt);"),
    ("t.toType(u.type());", "t.type_as(u);"),
    ("t.toType(at::CPU(at::kInt));", "t.to(at::device(at::kCPU).dtype(at::kInt));"),
    ("t.type().elementSizeInBytes();", "t.element_size();"),
    ("t.sum().toCFloat() + t[0].toCLong();", "t.sum().item<float>() + t[0].item<int64_t>();"),
    ("t.toFloatData();", "t.data_ptr<float>();"),
    ("t.index(u);", "t.index({u});"),
    ("g(at::globalContext().getCurrentCUDAStream());", "g(at::cuda::getCurrentCUDAStream());"),
    ("THCudaCheck(cudaGetLastError());", "C10_CUDA_CHECK(cudaGetLastError());"),
    ("dim3 grid(THCCeilDiv(n, m));", "dim3 grid(at::ceil_div(n, m));"),
    ("p = (int*) THCudaMalloc(state, n);", "p = (int*) c10::cuda::CUDACachingAllocator::raw_alloc(n);"),
    (
        "THCudaCheck(THCudaMalloc(state, (void**) &p, n));",
        "*(void**) &p = c10::cuda::CUDACachingAllocator::raw_alloc(n);",
    ),
    ("THCudaCheck(THCudaFree(state, p));", "c10::cuda::CUDACachingAllocator::raw_delete(p);"),
    (
        "THCState* s = at::globalContext().lazyInitCUDA(); // why\ng(THCState_getCurrentStream(s));",
        "// why\ng(at::cuda::getCurrentCUDAStream());",
    ),
    ("at::IntList s = {n, 1, n};", "std::vector<int64_t> s = {n, 1, n};"),
    ("const at::IntArrayRef s{2, 3};", "const std::vector<int64_t> s{2, 3};"),
    ("IntList s({n});", "std::vector<int64_t> s({n});"),
    ("at::ArrayRef<double> s = {1.0};", "std::vector<double> s = {1.0};"),
    ("at::TensorList both = {t, u};", "std::vector<at::Tensor> both = {t, u};"),
    ("auto s = at::IntList{n, 1};", "auto s = std::vector<int64_t>{n, 1};"),
    ("auto s = t.t().sizes();", "auto s = t.t().sizes().vec();"),
    ("at::IntList s = t[0].sizes();", "std::vector<int64_t> s = t[0].sizes().vec();"),
    (
        "at::IntList s = t.sizes(); if (n) s = {n, 1}; g(s.slice(1));",
        "std::vector<int64_t> s = t.sizes().vec(); if (n) s = {n, 1}; g(at::IntArrayRef(s).slice(1));",
    ),
    (
        "t.index_put_({torch::from_blob(p, {n}, k)}, u.index({torch::from_blob(p, {n}, k).contiguous()}));",
        "t.index_put_({torch::from_blob(p, {n}, k).clone()}, u.index({torch::from_blob(p, {n}, k).clone().contiguous()}));",
    ),
    (
        "std::vector<int64_t> v(n); auto i = at::from_blob(v.data(), {n}, k); return t.gather(0, i) + u.index({i});",
        "std::vector<int64_t> v(n); auto i = at::from_blob(v.data(), {n}, k); "
        "return t.gather(0, i.clone()) + u.index({i.clone()});",
    ),
    (
        "auto m = at::zeros({n}, at::kByte); at::gt_out(m, t, u); t.masked_scatter_(m, u);",
        "auto m = at::zeros({n}, at::kBool); at::gt_out(m, t, u); t.masked_scatter_(m, u);",
    ),
    ("t.masked_select((t > u).to(at::ScalarType::Byte));", "t.masked_select((t > u).to(at::ScalarType::Bool));"),
    ("at::masked_select(t, u.toType(at::kByte));", "at::masked_select(t, u.toType(at::kByte).to(at::kBool));"),
]

DEPRECATED = [
    ("t.type().is_cuda();", "t.is_cuda();"),
    ("t.type().scalarType();", "t.scalar_type();"),
    ("g(t.type() == u.type());", "g(t.options().type_equal(u.options()));"),
    ("g(t.type() != u.type());", "g(!t.options().type_equal(u.options()));"),
    ("at::zeros({n}, t.type());", "at::zeros({n}, t.options());"),
    ("at::IntList s = t.sizes();", "at::IntArrayRef s = t.sizes();"),
    ("t.view(at::IntList{n, 1});", "t.view(at::IntArrayRef{n, 1});"),
    ('AT_ASSERT(n); AT_ASSERTM(n, "no");', 'TORCH_CHECK(n); TORCH_CHECK(n, "no");'),
    ('AT_ERROR("no ", n);', 'TORCH_CHECK(false, "no ", n);'),
]

LOOK_ALIKES = [
    "std::vector<float> v; g(v.data(), t.sizes().data());",
    "caffe2::Tensor c; c.data<float>();",
    "cv::Mat a, b; g(a.type() == b.type(), cv::Mat::zeros(a.size(), a.type()));",
    "g(t.device().type() == u.device().type());",
    "t.toType(at::kFloat); at::zeros({n}, torch::CPU(at::kLong));",
    "std::vector<int> v; v.empty(); g(range(0, n));",
    "auto zeros = [](int, at::TensorOptions) {}; zeros(n, t.options());",
    "t.view({n, 1}); auto s = t.sizes(); at::IntArrayRef none = {};",
    "std::vector<int64_t> v; at::IntArrayRef a{v.data(), v.size()}, b{v};",
    "std::vector<at::Tensor> v; auto a = v[0].sizes(); auto b = v.front().sizes(); auto c = t.zero_().sizes();",
    "t.index({torch::from_blob(p, {n}, k).clone()});",
    "t.index({torch::from_blob(p, {n}, [](void* p) { free(p); }, k)});",
    "auto seen = at::zeros({n}, at::kByte); g(seen.data_ptr<uint8_t>());",
    'TORCH_CHECK(n, "100%d", n); printf("%d", n);',
    'if (n) AT_ERROR("no"); else g();',
    "g(THREADS, THRESHOLD, THCOUNT);",
]


@pytest.mark.parametrize("release", ["0.4", None])
@pytest.mark.parametrize(("before", "after"), BROKEN)
def test_what_is_broken_today(in_function, before, after, release):
    assert in_function(before, release) == (after, [])


@pytest.mark.parametrize(("before", "after"), DEPRECATED)
def test_what_still_works_changes_only_in_an_old_project(in_function, before, after):
    assert in_function(before) == (after, [])
    assert in_function(before, release=None) == (before, [])


@pytest.mark.parametrize("statements", LOOK_ALIKES)
def test_look_alikes(in_function, statements):
    assert in_function(statements) == (statements, [])


@pytest.mark.parametrize(
    ("above", "statements"),
    [
        ("#ifndef AT_CHECK\n#define AT_CHECK TORCH_CHECK\n#endif", 'AT_CHECK(n, "no");'),
        ("#define THCCeilDiv(a, b) (((a) + (b) - 1) / (b))", "g(THCCeilDiv(n, 2));"),
        ("at::Tensor zeros(int64_t n, at::TensorOptions options);", "zeros(n, t.options());"),
        ("using namespace at;", "zeros(n, t.options());"),
        ("struct Buffer { template <class T> T* data(); };", "Buffer b; b.data<float>(); unknown().data<float>();"),
        ("typedef std::list<int> IntList;", "IntList s = {1, 2};"),
    ],
)
def test_the_projects_own_names(in_function, above, statements):
    assert in_function(statements, above=above) == (statements, [])


def test_asserts_get_their_semicolon(in_function):
    above = '#define CHECK(x) AT_ASSERTM(x.defined(), #x " is missing")'
    after, _ = in_function('AT_ASSERT(n)\nCHECK(t)\nAT_ASSERTM(n, "got %d dims", n);', None, above)
    assert after == 'AT_ASSERT(n);\nCHECK(t);\nAT_ASSERTM(n, "got ", n, " dims");'


def test_a_macro_that_forwards_to_dispatch(in_function):
    above = '#define RUN(TYPE, ...) AT_DISPATCH_ALL_TYPES(TYPE, "run", __VA_ARGS__)\n#define SHOW(TYPE) print(TYPE)'
    assert (
        in_function("RUN(t.type(), g); SHOW(t.type());", above=above)[0] == "RUN(t.scalar_type(), g); SHOW(t.type());"
    )


def test_a_dependent_receiver_gets_the_template_keyword(apply):
    text = apply("#include <ATen/ATen.h>\ntemplate <class T> long f(T t) { return t.toCLong(); }").text
    assert text.endswith("return t.template item<int64_t>(); }")


def test_a_shim_for_old_torch_is_not_made_circular(apply):
    shim = "#include <ATen/ATen.h>\n#define TORCH_CHECK AT_CHECK\n"
    assert apply(shim).text == shim


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("#include <THC/THC.h>\n", "#include <ATen/cuda/CUDAContext.h>\n"),
        ('#include "THC/THCGeneral.h"\n#include <THC/THC.h> // why\n', "#include <ATen/cuda/CUDAContext.h>\n// why\n"),
        ("#include <THC/THC.h>\n#include <ATen/cuda/CUDAContext.h>\n", "#include <ATen/cuda/CUDAContext.h>\n"),
        (
            "#include <THC/THCAtomics.cuh>\n#include <THC/THCDeviceUtils.cuh>\n",
            "#include <ATen/cuda/Atomic.cuh>\n#include <ATen/cuda/DeviceUtils.cuh>\n",
        ),
        ("#include <ATen/Error.h>\n", "#include <c10/util/Exception.h>\n"),
        (
            "#include <ATen/ATen.h>\n#include <map>\nint a = THCCeilDiv(1, 2), b = THCCeilDiv(3, 4);\n",
            "#include <ATen/ATen.h>\n#include <ATen/ceil_div.h>\n#include <map>\n"
            "int a = at::ceil_div(1, 2), b = at::ceil_div(3, 4);\n",
        ),
        (
            "#include <ATen/ATen.h>\n#ifdef GPU\nauto s = at::globalContext().getCurrentCUDAStream();\n#endif\n",
            "#include <ATen/ATen.h>\n#ifdef GPU\n#include <c10/cuda/CUDAStream.h>\n#endif\n"
            "#ifdef GPU\nauto s = at::cuda::getCurrentCUDAStream();\n#endif\n",
        ),
        (
            "// Sizes.\n#pragma once\nat::IntList s = {1, 2};\n",
            "// Sizes.\n#include <vector>\n#pragma once\nstd::vector<int64_t> s = {1, 2};\n",
        ),
    ],
)
def test_headers(apply, before, after):
    assert apply(before).text == after


def test_thc_header_stays_while_a_name_needs_it(apply):
    text = "#include <ATen/ATen.h>\n#include <THC/THC.h>\nvoid f() { THCudaBlas_Sgemm(state); }\n"
    assert apply(text).text == text
