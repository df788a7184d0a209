"""Values of real libraries in traces: they are shown, their changes are seen, and nothing runs."""

import sys
import textwrap
from dataclasses import replace

import pytest

from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.program import EngineSettings, Program, ProjectFiles
from exerscope_core.runs import single
from exerscope_core.traces.execution import Limits

DJANGO = """
    import django
    from django.conf import settings
    settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3",
                                              "NAME": ":memory:"}})
    django.setup()
    from django.db import connection, models
    class User(models.Model):
        name = models.CharField(max_length=9)
        class Meta:
            app_label = "shop"
    with connection.schema_editor() as editor:
        editor.create_model(User)
    User.objects.create(name="a")
    queries = []
    connection.execute_wrappers.append(lambda run, *parts: (queries.append(1), run(*parts))[1])
    """
SQLALCHEMY = """
    from sqlalchemy import create_engine, event
    from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column
    class Base(DeclarativeBase):
        pass
    class User(Base):
        __tablename__ = "users"
        id: Mapped[int] = mapped_column(primary_key=True)
        name: Mapped[str]
        def __repr__(self):
            return f"<User {self.name}>"
    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    queries = []
    event.listen(engine, "before_cursor_execute", lambda *parts: queries.append(parts[2][:6]))
    """


def run(code, call="f()", above="", project=None, **options):
    program = Program.from_code(textwrap.dedent(above) + textwrap.dedent(code), call)
    program = replace(program, project=project)
    execution = single.run(program, limits=Limits(seconds=120, memory_mb=4096), **options)
    assert execution.status == "returned", (execution.reason, execution.events[-1:])
    assert not any(" at 0x" in text for e in execution.events for text in e.set.values())
    return execution


def history(execution, name):
    return [event.set[name] for event in execution.events if name in event.set]


SHOWN = {
    "np.array([1, 2])": "array([1, 2])",
    "np.array([[0.5, 1 / 3], [2, np.nan]])": (
        "array([[0.5       , 0.33333333], [2.        ,        nan]])"
    ),
    "np.zeros(2, 'uint8')": "array([0, 0], dtype=uint8)",
    "np.array(['a', 'bc'])": "array(['a', 'bc'], dtype='<U2')",
    "np.array([None, [1]], object)": "array([None, [1]], dtype=object)",
    "[np.float64(0.5), np.True_]": "[np.float64(0.5), np.True_]",
    "pd.Series([1.5, None], name='s')": "Series([1.5, nan], name='s')",
    "pd.Series([1], pd.to_datetime(['2024-01-25']))": "Series([1], index=['2024-01-25'])",
    "pd.DataFrame({'a': [1, 2], 'b': ['x', 'y']})": "DataFrame({'a': [1, 2], 'b': ['x', 'y']})",
    "pd.Index(['a'])": "Index(['a'])",
    "pd.Timestamp(2024, 1, 25)": "Timestamp('2024-01-25 00:00:00')",
    "Item(name='a', extra=2)": "Item(name='a', tags=[], extra=2)",
    "Point(1, 2)": "Point(x=1)",
    "Markup('<b>')": "Markup('<b>')",
    "SimpleNamespace(a=[1])": "namespace(a=[1])",
    "Row(a=1)": "{'a': 1}",
}
SKETCHED = {
    "np.arange(1000)": "array([  0,   1,   2, ..., 997, 998, 999], shape=(1000,))",
    "np.ma.array([1, 2])": "MaskedArray([1, 2])",
    "pd.Series(range(99))": "Series([0, 1, 2, ..., 96, 97, 98], length=99)",
    "Masked(word='a')": "Masked(word='a')",
    "pydantic.SecretStr('hidden')": "SecretStr(...)",
    "logging.Filter('a')": "Filter(name='a', nlen=1)",
    "io.StringIO('a')": "StringIO('a')",
    "[Plain()]": "[Plain(n=1)]",
    "KeyError('k')": "KeyError('k')",
}
CHANGES = {
    "np.zeros(1_000_000)": "v[500_000] = 1",
    "np.zeros((999, 999)).T[::2]": "np.put(v, 250_000, 1)",
    "np.array([1 / 3])": "v[0] += 1e-12",
    "np.array([[1]] * 500 + [None], object)": "v[250] = 2",
    "np.ma.array(range(500))": "v[250] = np.ma.masked",
    "pd.Series(range(500))": "v[250] = -1",
    "pd.Series(range(500), dtype='Int64')": "v[250] = None",
    "pd.Series(['a', 'b'] * 250, dtype='category')": "v[250] = 'b'",
    "pd.Series(pd.date_range('2024', periods=500))": "v[250] = v[0]",
    "pd.DataFrame({'a': range(500), 'b': 'x'})": "v.loc[250, 'b'] = 'y'",
    "pd.DataFrame(np.eye(40))": "v.rename(columns={20: 'a'}, inplace=True)",
    "[-1] * 50_000": "v[25_000] = -2",
    "dict.fromkeys(range(50_000))": "v[25_000] = 0",
    "{'a': [np.zeros(5000)]}": "v['a'][0][2500] = 1",
    "Item(name='a')": "v.tags.append(1)",
    "io.StringIO('a' * 9000)": "v.seek(4000), v.write('b')",
    "logging.Filter('a')": "v.name = 'b'",
    "Headers({'a': '1'})": "v['a'] = '2'",
}
READINGS = {
    "np.arange(5000)": "v.sum()",
    "pd.DataFrame({'a': range(500), 'b': 'x'}).assign(c=1)": "v.values, v['a'], v.loc[3], repr(v)",
    "pd.Series(1, pd.date_range('2024', periods=500))": "v['2024-02-02'], v.index.is_unique",
    "pd.Series(1, pd.MultiIndex.from_product([range(9), [0, 1]]))": "v[3], v.index.values",
    "Request.from_values('/?a=1')": "v.args, v.url",
    "logging.getLogger('a')": "v.debug('')",
}
LIBRARIES = """
    import io, logging
    from types import SimpleNamespace
    import attrs, numpy as np, pandas as pd, pydantic
    from markupsafe import Markup
    from werkzeug import Request
    from werkzeug.datastructures import Headers
    np.set_printoptions(formatter={"all": lambda _: 1 / 0}, threshold=1)
    class Item(pydantic.BaseModel, extra="allow"):
        name: str
        tags: list = []
    class Masked(pydantic.BaseModel):
        word: str
        def __repr_args__(self):
            return [("word", "*")]
    @attrs.define
    class Point:
        x: int
        y: int = attrs.field(repr=False)
    class Row(dict):
        pass
    class Plain:
        def __init__(self):
            self.n = 1
    """


@pytest.fixture(scope="module")
def steps():
    """For each value: the events of making it, and of the statement that then uses it."""
    cases = dict.fromkeys([*SHOWN, *SKETCHED], "pass")
    cases = [*cases.items(), *CHANGES.items(), *READINGS.items()]
    code = "".join(f"def f{n}():\n    v = {v}\n    {use}\n" for n, (v, use) in enumerate(cases))
    call = ", ".join(f"f{n}()" for n in range(len(cases)))
    events = run(code, call, LIBRARIES).events
    return {case: [e for e in events if e.function == f"f{n}"] for n, case in enumerate(cases)}


@pytest.mark.parametrize(("value", "text"), (SHOWN | SKETCHED).items())
def test_a_value_is_shown_and_is_relied_on_only_if_its_text_is_whole(steps, value, text):
    made, _ = steps[value, "pass"]
    assert made.set["v"] == text
    assert ("v" in made.unknown) == (value in SKETCHED)


@pytest.mark.parametrize("case", CHANGES.items())
def test_a_change_is_seen_also_where_the_text_leaves_it_out(steps, case):
    made, changed = steps[case]
    assert "v" in changed.set
    assert len(made.set["v"]) < 500


@pytest.mark.parametrize("case", READINGS.items())
def test_filling_a_cache_is_no_change(steps, case):
    assert steps[case][1].set == {}


@pytest.mark.parametrize("traced", [True, False])
def test_changed_arguments_are_listed(traced):
    code = """
        import numpy as np
        def f(a, large, kept):
            s = a.sum() + kept.sum()
            a *= 2
            large[70_000] = 1
        """
    execution = run(code, "f(np.array([1, 2]), np.zeros(150_000), np.ones(500))", traced=traced)
    assert list(execution.mutated) == ["a", "large"]
    assert execution.mutated["a"] == "array([2, 4])"
    assert history(execution, "s") == ["np.float64(503.0)"] * traced


def test_a_large_array_is_not_read_at_every_step_and_its_change_is_still_seen():
    code = """
        import numpy as np
        def f():
            large = np.zeros(4_000_000)
            for n in range(5000):
                abs(n)
            np.put(large, 2_000_000, 1)
        """
    execution = run(code)
    assert execution.complete  # Reading 160 GB would have used up the time for recording.
    assert "large" in execution.events[-1].set


def test_an_array_can_be_resized_though_tracing_refers_to_it():
    code = """
        import numpy as np
        def f():
            a = np.arange(2)
            for n in (3, 4):
                a.resize(n)
            return a
        """
    program = Program.from_code(textwrap.dedent(code), "f()")
    execution = evaluate(replace(program, settings=EngineSettings(python=sys.executable)))
    assert execution.output == "array([0, 1, 0, 0])"
    assert history(execution, "a")[0] == "array([0, 1])"
    assert not any(event.raised for event in execution.events)


def test_django_objects_are_shown_with_no_query_and_stay_lazy():
    code = """
        from django.utils.functional import SimpleLazyObject, lazy
        def f(user):
            everyone = User.objects.all()
            later = SimpleLazyObject(lambda: queries.append("resolved"))
            text = lazy(lambda: queries.append("translated"), str)()
            user.name = "b"
            return len(queries)
        """
    execution = run(code, "f(User.objects.only('id').get())", DJANGO)
    assert execution.output == "1"
    assert execution.mutated == {"user.name": "'b'"}
    assert history(execution, "later") == ["SimpleLazyObject(...)"]
    assert history(execution, "everyone")[0].startswith("QuerySet(")


def test_an_expired_attribute_is_not_loaded_and_has_no_known_value():
    code = """
        def f():
            session = Session(engine)
            user = User(name="a")
            session.add(user)
            session.commit()
            sent = list(queries)
            name = user.name
            return sent
        """
    execution = run(code, above=SQLALCHEMY)
    assert execution.output == "['INSERT']"
    _, made, _, committed, _, loaded, _ = (e for e in execution.events if e.function == "f")
    assert made.set == {"user": "User(name='a')", "user.name": "'a'"}
    assert "user.name" in committed.unknown
    assert loaded.set["user.id"] == "1"


def test_showing_a_value_runs_nothing_and_consumes_nothing():
    code = """
        import collections, datetime, weakref
        from unittest.mock import MagicMock
        from werkzeug.local import LocalProxy
        ran = []
        def spy(*_):
            ran.append(1)
            return 0
        class Meta(type):
            __getattribute__ = __eq__ = __bool__ = __repr__ = spy
        class Nosy(metaclass=Meta):
            __getattribute__ = __repr__ = __len__ = __eq__ = spy
            __dict__ = property(spy)
        class Items(list):
            __iter__ = __len__ = __getitem__ = spy
        class Table(collections.OrderedDict):
            items = keys = values = __iter__ = spy
        class Zone(datetime.tzinfo):
            __repr__ = utcoffset = spy
        class Text(str):
            __str__ = __repr__ = __getitem__ = spy
        def f(proxy, mock, numbers, nosy):
            held = [proxy, mock, numbers, nosy, Items([1]), Table(a=1), Text("a")]
            more = {"at": datetime.datetime(2024, 1, 1, tzinfo=Zone()), "weak": weakref.proxy(nosy)}
            held.append(more)
            return ran, mock.mock_calls, list(numbers)
        """
    execution = run(code, "f(LocalProxy(spy), MagicMock(), iter([1, 2]), Nosy())")
    assert execution.output == "([], [], [1, 2])"
    assert history(execution, "held")[0] == (
        "[LocalProxy(...), MagicMock(...), <list_iterator object>, Nosy(), [1], Table({'a': 1}),"
        " Text('a')]"
    )


def test_objects_of_the_workspace_and_of_set_up_code_have_their_attributes_listed(tmp_path):
    counter = "class Counter:\n    n = 0\n    @property\n    def next(self):\n        self.n += 1\n"
    (tmp_path / "counters.py").write_text(counter)
    code = f"""
        from counters import Counter
        made = {{"__name__": "__setup__"}}
        exec({counter!r}, made)
        def f(a, b):
            a.next
            b.next
        """
    execution = run(
        code, "f(Counter(), made['Counter']())", project=ProjectFiles(tmp_path, (tmp_path,))
    )
    assert [event.set for event in execution.events] == [{"a.n": "1"}, {"b.n": "1"}]
    assert execution.mutated == {"a.n": "1", "b.n": "1"}
