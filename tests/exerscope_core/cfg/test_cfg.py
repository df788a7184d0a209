import textwrap

import networkx
import pytest

from exerscope_core.cfg import build_cfg, cyclomatic
from exerscope_core.cfg.formats import as_dot, as_mermaid, describe
from exerscope_core.source import lines_of, parse
from tests.support.generated import generated_programs


def function(body, keyword="def"):
    text = f"{keyword} f(x):\n" + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    return parse(text).body[0], lines_of(text)


def arcs(cfg, implicit):
    """`2-3`, with `.` for the entry and the exit."""
    names = [".", ".", *(node.line for node in cfg.nodes[2:])]
    return {f"{names[e.source]}-{names[e.target]}" for e in cfg.edges if e.implicit == implicit}


@pytest.mark.parametrize(
    ("body", "explicit", "implicit", "complexity"),
    [
        ("a()\nreturn 1\nb()", ".-2 2-3 3-. 4-.", "", 1),
        ("if x:\n a()\nelif y:\n b()\nc()", ".-2 2-3 2-4 3-6 4-5 4-6 5-6 6-.", "", 3),
        (
            "for i in x:\n if i:\n  break\n continue\nelse:\n a()\nb()",
            ".-2 2-3 2-7 3-4 3-5 4-8 5-2 7-8 8-.",
            "",
            3,
        ),
        ("while True:\n if x:\n  return", ".-2 2-3 3-4 3-2 4-.", "", 2),
        (
            "try:\n a()\nexcept A:\n pass\nelse:\n b()",
            ".-2 2-3 2-4 3-7 4-5 5-. 7-.",
            "3-4 4-.",
            2,
        ),
        (
            "try:\n a()\nexcept* A:\n pass\nexcept* B:\n pass",
            ".-2 2-3 2-4 3-. 4-5 4-6 5-. 6-7 7-.",
            "3-4 5-6 6-. 7-.",
            3,
        ),
        ("try:\n return 1\nfinally:\n a()\nb()", ".-2 2-3 3-5 5-. 6-.", "", 1),
        (
            "for i in x:\n try:\n  if i:\n   break\n finally:\n  a()\nb()",
            ".-2 2-3 2-8 3-4 4-5 4-7 5-7 7-2 8-.",
            "4-7 7-8 7-.",
            3,
        ),
        ("with x:\n raise A\nb()", ".-2 2-3 3-. 4-.", "3-4", 1),
        ("match x:\n case 1:\n  a()\n case _:\n  b()", ".-2 2-3 3-4 3-5 4-. 5-6 6-.", "", 2),
        ("assert x\na()", ".-2 2-3 2-. 3-.", "", 2),
        ("a = (1,\n 2); b()\nreturn f(a)", ".-2 2-3 3-4 4-.", "4-.", 1),
        ("def g():\n if x:\n  a()\nreturn g", ".-2 2-5 5-.", "", 3),
    ],
)
def test_edges_and_complexity(body, explicit, implicit, complexity):
    cfg = build_cfg(*function(body))
    assert arcs(cfg, False) == set(explicit.split())
    assert arcs(cfg, True) == set(implicit.split())
    assert cyclomatic(*function(body)) == complexity


def test_async_statements_and_yields_suspend():
    body = "async with x:\n async for i in x:\n  yield i\n  a = await i\nb = 'yield'"
    cfg = build_cfg(*function(body, "async def"))
    assert [node.suspends for node in cfg.nodes[2:]] == [True, True, True, True, False]


def test_a_span_is_the_condition_in_characters():
    node = build_cfg(*function('s = "😋"; y = 1\nif (y >\n 0): pass')).nodes
    assert (node[3].span.start_column, node[3].text) == (13, "y = 1")
    assert (node[4].line, node[4].span.end_line, node[4].text) == (3, 4, "y > 0")


def test_a_file_has_the_complexity_of_its_functions():
    text = "class A:\n def f(x):\n  if x: pass\n def g(x): pass"
    assert cyclomatic(parse(text), lines_of(text)) == 3
    assert cyclomatic(parse(""), [""]) == 1


def test_a_long_sum_and_a_long_elif_chain_have_a_result():
    assert cyclomatic(*function("return " + "+".join(["f(1)"] * 600))) == 1
    chain = "if x: a()\n" + "elif x: a()\n" * 500
    assert cyclomatic(*function(chain)) == 502


def test_generated_graphs_have_reasons_and_no_dead_end():
    for program in generated_programs(30):
        text = program.entry.text
        cfg = build_cfg(parse(text).body[-1], lines_of(text))
        assert all(reason for _, _, reason in cfg.graph.edges(data="reason"))
        assert networkx.has_path(cfg.graph, 0, 1)
        for node, edges in zip(cfg.nodes, cfg.edges_from, strict=True):
            assert node.kind == "exit" or any(not edge.implicit for edge in edges)


def test_code_stays_text_in_each_format():
    cfg = build_cfg(*function("""if x == '"]|<b>\\\\': pass"""))
    assert """line 2: if x == '"]|<b>\\\\' -> line 2 when""" in describe(cfg)
    assert "#34;]#124;#60;b#62;" in as_mermaid(cfg)
    assert r"""'\"]|<b>\\\\'", shape=diamond""" in as_dot(cfg)
