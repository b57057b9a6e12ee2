// Ticked steps and quiz results. They are kept in this browser, and sent nowhere.
"use strict";
(() => {
  // Two courses on one host must not share their progress, so the key holds the site's path.
  const KEY = `kettle-progress:${new URL("..", document.currentScript.src).pathname}`;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const quiz = document.querySelector(".quiz");
  const lesson = quiz?.dataset.lesson;
  let unsaved = null; // stands in where the browser allows no storage

  function load() {
    try {
      const saved = unsaved ?? JSON.parse(localStorage.getItem(KEY));
      return saved.version === 1 ? { ...saved.lessons } : {};
    } catch {
      return {};
    }
  }

  function progressOf(name) {
    const { steps, quiz } = load()[name] ?? {};
    return { steps: Array.isArray(steps) ? steps : [], quiz };
  }

  // Reads again first, since another tab may have saved meanwhile.
  function save(change) {
    const saved = { version: 1, lessons: { ...load(), [lesson]: { ...progressOf(lesson), ...change } } };
    try {
      localStorage.setItem(KEY, JSON.stringify(saved));
    } catch {
      unsaved = saved;
    }
    showProgress();
  }

  function showProgress() {
    for (const note of all(".progress")) {
      const { steps, quiz } = progressOf(note.dataset.lesson), passed = quiz >= note.dataset.pass;
      note.dataset.minutes ??= note.textContent;
      note.textContent = [
        steps.length ? `${steps.length} of ${note.dataset.steps} sections` : note.dataset.minutes,
        quiz !== undefined && `quiz: ${quiz} right${passed ? ", passed" : ""}`,
      ].filter(Boolean).join(" \u00b7 ");
      note.classList.toggle("passed", passed);
    }
    for (const box of all(".tick input")) {
      box.checked = progressOf(lesson).steps.includes(Number(box.value));
      for (const link of all(`.md-nav--secondary a[href*="#${box.value}-"]`)) {
        link.classList.toggle("ticked", box.checked);
      }
    }
  }

  function mark(question) {
    const { answer } = question.dataset, isRight = question.querySelector(":checked").value === answer;
    const why = question.querySelector(".why"), right = question.querySelector(`[value=${answer}] + span`);
    question.className = isRight ? "right" : "wrong";
    question.disabled = true;
    why.firstChild.textContent = isRight ? "Right." : `No. The answer is: ${right.textContent.replace(/\.$/, "")}.`;
    why.hidden = false;
    return isRight;
  }

  // A retake must not be passed by remembering where the right choices stood.
  function shuffleChoices(question) {
    const choices = all("label", question), why = question.querySelector(".why");
    while (choices.length) why.before(...choices.splice(Math.random() * choices.length, 1));
  }

  function setUpQuiz() {
    const questions = all("fieldset", quiz), score = quiz.querySelector(".score");
    if (progressOf(lesson).quiz !== undefined) questions.forEach(shuffleChoices);
    quiz.addEventListener("submit", (event) => {
      event.preventDefault();
      const right = questions.filter(mark).length, best = Math.max(right, progressOf(lesson).quiz || 0);
      const passed = right >= document.querySelector(".progress").dataset.pass;
      save({ quiz: best });
      score.textContent = `${right} of ${questions.length}: ${passed ? "passed" : "not passed yet"}. Your best is ${best}.`;
      quiz.querySelector("button").focus();
    });
    quiz.addEventListener("reset", () => {
      for (const question of questions) {
        Object.assign(question, { className: "", disabled: false });
        question.querySelector(".why").hidden = true;
        shuffleChoices(question);
      }
      score.textContent = "";
      quiz.querySelector("input").focus();
    });
  }

  for (const box of all(".tick input")) {
    box.addEventListener("change", () => save({ steps: all(".tick :checked").map((b) => Number(b.value)) }));
  }
  // In a narrow window the theme's menus and search are labels, which a keyboard cannot reach.
  for (const label of all(".md-header [for=__drawer], .md-header [for=__search], .md-sidebar-button")) {
    if (!label.textContent) label.ariaLabel = "On this page";
    Object.assign(label, { tabIndex: 0, role: "button" });
    label.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      event.stopPropagation();
      label.click();
    });
  }
  if (quiz) setUpQuiz();
  addEventListener("storage", showProgress);
  addEventListener("pageshow", showProgress);
  showProgress();
})();
