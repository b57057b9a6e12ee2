"""report.html in a browser."""

import pytest

from kettle.course.checking import Finding
from kettle.course.grading.grader import Grade
from kettle.course.grading.report import report

from browser import PHONE, scrolls_sideways
from classroom import LESSON

HTML = '<img src=x onerror="document.title=1"></pre></summary><script>document.title=1</script>'


def grade(student, *failed, message="Compare its customer_id.", status="graded"):
    failure = {"message": message, "file": "loop.py", "line": 3, "cause": "wrong result"}
    numbers = [todo.number for todo in LESSON.todos]
    todos = [Finding(n, False, **failure) if n in failed else Finding(n, True) for n in numbers]
    return Grade(student, f"{student}.zip", status, todos, [], {})


@pytest.fixture
def page(tab, tmp_path):
    grades = [grade("ann"), grade("José", 1), grade("cy", 1, 4), grade("x" * 200, 1)]
    grades.append(grade(HTML, 1, 2, 3, 4, 5, message=HTML + "y" * 500, status="timeout"))
    (tmp_path / "report.html").write_text(report(grades, LESSON, "Graded with seed 7."))
    tab.goto((tmp_path / "report.html").as_uri())
    return tab


def shown(page):
    return page.locator(".student:visible bdi").all_inner_texts()


def test_it_shows_the_scores_and_the_commonest_mistake_first(page):
    counts = page.locator("#scores td.number").all_inner_texts()
    assert [int(text.split()[0]) for text in counts] == [1, 2, 1, 0, 0, 1]
    widths = [bar.bounding_box()["width"] for bar in page.locator("#scores rect").all()[:2]]
    assert widths[1] == pytest.approx(2 * widths[0], rel=0.01)
    assert page.locator(".tiles dd").all_inner_texts() == ["5", "3.2 of 5", "4 of 5", "1", "1"]
    assert "1 of 5 passed" in page.inner_text("#todo-1 header")
    first = page.locator("#todo-1 summary").first.inner_text()
    assert first.split("\n") == ["3", "Compare its customer_id."]


def test_html_stays_text_and_long_words_fit_a_phone(page):
    page.set_viewport_size(PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert HTML in shown(page) and HTML in page.locator(".student pre").last.inner_text()
    assert page.locator("img").count() == 0 and page.title().startswith("Grades: 01")
    assert not scrolls_sideways(page)


def test_by_keyboard_alone(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    while page.evaluate("document.activeElement.id") != "name":
        press("Tab")
    page.keyboard.type("JOSE")
    assert shown(page) == ["José"] and page.inner_text("#shown") == "1 of 5"
    press(*["Backspace"] * 4, "Tab", "Space")
    assert shown(page) == [HTML]
    while "customer_id" not in page.evaluate("document.activeElement.textContent"):
        press("Shift+Tab")
    press("Enter", "Tab", "Enter")  # open the mistake, and follow its link to a hidden student
    assert "TODO 4: Allow the two tools" in page.inner_text(".student[open]")
    assert page.evaluate("document.activeElement.id") == "s2"
