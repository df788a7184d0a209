from remind_server.lsp.state.past_studies import past_studies, studies_folder


def test_a_report_is_listed_even_if_its_summary_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("REMIND_CACHE_DIR", str(tmp_path))
    assert past_studies() == []
    for name in ("damaged", "cancelled"):
        (studies_folder() / name).mkdir(parents=True)
    (studies_folder() / "damaged/report.html").write_text("")
    (studies_folder() / "damaged/summary.json").write_bytes(b'{"complete": \xff')
    assert [study["title"] for study in past_studies()] == ["damaged"]
