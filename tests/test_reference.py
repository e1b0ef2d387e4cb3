from docs.write_reference import PAGE, reference


def test_the_reference_matches_the_docstrings():
    current = PAGE.read_text(encoding="utf-8") == reference()
    assert current, "run: python docs/write_reference.py"
