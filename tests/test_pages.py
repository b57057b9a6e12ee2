from kettle.cli.pages import page

from browser import is_elsewhere, watch


def test_only_the_pages_own_style_and_script_take_effect(chromium, tmp_path):
    slip = "<script>document.title = 'ran'</script><style>p { display: none }</style>"
    own = "document.querySelector('p').append('!')"
    text = page("<b>Zoë</b>", f"<p>Zoë</p>{slip}", "p { color: rgb(1, 2, 3) }", own)
    (tmp_path / "page.html").write_text(text, "ascii")
    with chromium.new_context() as context:
        faults, tab = watch(context), context.new_page()
        tab.goto((tmp_path / "page.html").as_uri())
        assert (tab.title(), tab.inner_text("body")) == ("<b>Zoë</b>", "Zoë!")
        assert tab.evaluate("getComputedStyle(document.querySelector('p')).color") == "rgb(1, 2, 3)"
    assert len(faults) == 2 and all("Content Security Policy" in fault for fault in faults)


def test_the_fixture_knows_another_host():
    assert is_elsewhere("https://fonts.example/a.css")
    assert not any(map(is_elsewhere, ("file:///a.html", "data:,", "http://127.0.0.1:8000/")))
