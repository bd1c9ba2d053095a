from tests.codemods.rules.alone import Alone

rule = Alone("build-flags")


def test_rewritten():
    rule.assert_rewrites(
        """
        from torch.utils.cpp_extension import CppExtension
        module = CppExtension('op', ['op.cpp'], extra_compile_args=['-std=c++14', '-g'])
        """,
        """
        from torch.utils.cpp_extension import CppExtension
        module = CppExtension('op', ['op.cpp'], extra_compile_args=['-g'])
        """,
    )


def test_left_alone():
    rule.assert_leaves(
        "from torch.utils.cpp_extension import CppExtension\nmodule = CppExtension('op', ['op.cpp'], extra_compile_args=['-O3'])"
    )
