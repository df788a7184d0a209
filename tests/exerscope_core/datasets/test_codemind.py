import pytest

from exerscope_core.datasets.detect import read_dataset, read_results
from exerscope_core.errors import InputError

FUNCTION = "def f(x):\n    return x\n"
CLASS = "class Test:\n    def test(self):\n        return 'a'\n"


def write(folder, **files):
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_bytes(text.encode())


@pytest.fixture
def tree(tmp_path):
    for name, code, given, output in [
        ("crux/s_10", FUNCTION, " f('a')\r\n", "'a'"),
        ("crux/s_2", FUNCTION, "tuple(f([1]))", "(1,)"),
        ("classes/C_1@A.b", CLASS, "Test.test()", "a"),
        ("classes/C_1__0", CLASS, "Test.test()", "12"),
        ("Avatar/Avatar-Python/echo", "print(input())", "print(1)\r\n", "print(1)\r\n"),
    ]:
        write(tmp_path / "dataset" / name, main_py=code, input_txt=given, output_txt=output)
    write(tmp_path / "dataset/Avatar/Java/echo", Echo_java="class Echo {}", output_txt="")
    for name in ("m1/crux/s_2", "m2/crux/s_2", "m2/Avatar/Avatar-Python/echo"):
        write(tmp_path / "results/ER" / name, predict_txt="\r\n(1,)\r\n", response_txt="So ...")
    return tmp_path


def test_cases_of_a_whole_tree(tree):
    dataset = read_dataset(tree)
    assert [(c.dataset, c.problem, c.call, c.stdin, c.printed) for c in dataset.cases] == [
        ("Avatar-Python", "echo", None, "print(1)\n", False),
        ("Avatar-Java", "echo", None, "", False),
        ("classes", "C_1", "Test().test()", "", True),
        ("classes", "C_1", "Test().test()", "", True),
        ("crux", "s_2", "tuple(f([1]))", "", False),
        ("crux", "s_10", "f('a')", "", False),
    ]
    assert dataset.cases[1].language == "java"
    assert dataset.bad_rows == []


@pytest.mark.parametrize("inside", ["", "results", "results/ER/m2", "results/ER/m2/crux"])
def test_names_do_not_depend_on_the_folder_given(tree, inside, monkeypatch):
    monkeypatch.chdir(tree / inside)
    found = {(r.model, r.dataset, r.id): r.predictions for r in read_results(".").rows}
    assert found["m2", "crux", "s_2"] == ("(1,)",)
    assert (("m2", "Avatar-Python", "echo") in found) == (not inside.endswith("crux"))


def test_a_broken_folder_costs_only_itself(tree):
    (tree / "dataset/crux/s_2/output.txt").unlink()
    (tree / "results/ER/m1/crux/s_2/predict.txt").write_bytes(b"\xe9")
    dataset, results = read_dataset(tree / "dataset/crux"), read_results(tree)
    assert [case.id for case in dataset.cases] == ["s_10"]
    assert ["output.txt" in bad.message for bad in dataset.bad_rows] == [True]
    assert (len(results.rows), ["UTF-8" in bad.message for bad in results.bad_rows]) == (2, [True])


def test_a_cycle_of_links_ends(tree):
    (tree / "dataset/crux/again").symlink_to(tree / "dataset")
    assert len(read_dataset(tree / "dataset").cases) == 6


def test_swapped_folders_are_refused(tree):
    with pytest.raises(InputError, match="holds no programs"):
        read_dataset(tree / "results")
    with pytest.raises(InputError, match=r"has predict\.txt"):
        read_results(tree / "dataset")
