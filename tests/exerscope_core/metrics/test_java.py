import pytest

from exerscope_core.datasets.detect import read_dataset
from exerscope_core.errors import InputError
from exerscope_core.metrics.java import measure_java
from exerscope_core.syntax.spans import Span
from tests.support.shared import unpacked

pytest.importorskip("tree_sitter_java")


@pytest.mark.parametrize(
    ("body", "constructs", "cyclomatic", "cognitive"),
    [
        ("return;", "basic", 1, 0),
        ("if (a) {} else if (b) {} else {}", "if", 3, 3),
        ("if (a) {} else { if (b) {} }", "if nested-if", 3, 4),
        ("for (;a;) if (b) while (c) {}", "for if while nested-loop", 4, 6),
        ("for (int x : xs) {} do {} while (a);", "for while", 3, 2),
        ("try {} catch (A e) {} catch (B e) {} finally {}", "try", 3, 2),
        ("switch (n) { case 1: break; case 2: break; default: }", "match", 3, 1),
        ("x = a && b && c || d ? 1 : 2;", "basic", 1, 3),
        ("out: while (a) { break out; }", "while", 2, 2),
        ("run(() -> { if (a) {} });", "if", 2, 2),
        ("f(n - 1); this.f(n - 2);", "recursion", 1, 1),
        ("f(1, 2); other.f(1);", "basic", 1, 0),
    ],
)
def test_a_method(body, constructs, cyclomatic, cognitive):
    tags, measured = measure_java(f"class A {{ void f(int n) {{ {body} }} }}")
    assert {tag.construct for tag in tags} == set(constructs.split())
    assert (measured.cyclomatic, measured.cognitive) == (cyclomatic, cognitive)


def test_methods_add_up_and_comments_are_not_code():
    tags, measured = measure_java(
        "class A {\n  /* if (a)\n  {} */\n\n  // b\n  void a() { b(); }\n  void b() { a(); }\n}\n"
    )
    assert [tag.construct for tag in tags] == ["recursion", "recursion"]
    assert (measured.lines_of_code, measured.cyclomatic) == (4, 2)


def test_columns_count_characters():
    [tag], _ = measure_java('class A { void f() {\ns = "😋"; if (a) {}\n} }')
    assert tag.span == Span(2, 9, 2, 18)


def test_a_syntax_error_names_its_line():
    with pytest.raises(InputError, match="line 2"):
        measure_java("class A {\n void f() { int x = ; }\n}")


def test_a_long_expression_needs_no_recursion():
    assert measure_java(f"class A {{ int x = {'1 + ' * 3000}1; }}")[1].cyclomatic == 1


def test_every_avatar_program_is_measured():
    cases = read_dataset(unpacked("avatar-java.tar.gz")).cases
    assert len(cases) == 86
    for case in cases:
        if case.id == "atcoder_ABC143_A":  # It has lines of Python in it.
            with pytest.raises(InputError, match="line 8"):
                measure_java(case.code)
        else:
            assert measure_java(case.code)[1].lines_of_code > 0
