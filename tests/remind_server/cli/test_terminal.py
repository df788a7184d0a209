from remind_server.cli.terminal import plain, table
from tests.support.command import remind


def test_control_characters_are_spelt_out():
    assert plain("a\x1b[2Jb\r\u202e\n") == "a\\x1b[2Jb\\r\\u202e\n"


def test_wide_characters_keep_columns_in_line():
    assert table(["a", "b"], [["漢字", "1"], ["x", "2"]]) == "a     b\n漢字  1\nx     2"


def test_an_unknown_command_lists_the_known_ones():
    result = remind("guess")
    assert result.returncode == 2
    assert "predict" in result.stderr
