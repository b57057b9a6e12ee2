// Chooses which runs drawing.js draws: the search, the filters and the keys. It runs after that file.

const form = document.getElementById("filters"), list = document.getElementById("runs");
const RUNS_AT_ONCE = 50, OPEN_UP_TO = 3;
const VIEWS = {
  all: { name: "All" },
  denied: { name: "Denied or refused", kinds: ["denied", "refused"] },
  asked: { name: "Asked a person", kinds: ["asked"] },
  changed: { name: "A tool changed", kinds: ["withheld"] },
  failed: { name: "Failures", kinds: ["failed", "damage"] },
  unfinished: { name: "Not done", kinds: ["unfinished"] },
};
const allNames = new Set(); // the value of every label, such as "ben" or "t-007"
const isInView = (run, kinds) => !kinds || kinds.some((kind) => run.kinds.has(kind));
const countRuns = (some) => some.filter((run) => run.id).length; // notes on the log are no runs
const wordsOf = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);

// Notes on each run what it and its child runs hold, so that filtering need not look inside.
function survey(run) {
  const names = new Set(run.labels.map(([, text]) => wordsOf(text).join(" ")));
  Object.assign(run, { kinds: new Set(), tools: new Set(), names, lastLine: 0 });
  names.forEach((name) => allNames.add(name));
  if (run.id && run.status !== "done") run.kinds.add("unfinished");
  for (const item of run.items) {
    if (isStep(item)) {
      run.kinds.add(item[KIND]);
      if (item[TOOL]) run.tools.add(item[TOOL]);
    } else {
      survey(item);
      for (const set of ["kinds", "tools", "names"]) item[set].forEach((value) => run[set].add(value));
    }
    run.lastLine = Math.max(run.lastLine, isStep(item) ? item[LINE] : item.lastLine);
  }
}

function textOf(item) {
  if (isStep(item)) {
    const [, , label, tool, text, note, , ...changes] = item;
    return [label, tool, text, note, ...changes].join(" ").toLowerCase();
  }
  item.text ??= `${item.id} ${item.agent} ${item.time} ${item.id && item.status} `.toLowerCase() +
    item.items.map(textOf).join("\n");
  return item.text;
}

// "Ben" means Ben's own runs, and not Ana's question about a gift for Ben.
function namesIn(terms) {
  const whole = terms.join(" ");
  return whole && allNames.has(whole) ? [whole] : terms.filter((term) => allNames.has(term));
}

function inOrder(some, order) {
  if (order === "cost") return [...some].sort((a, b) => b.cost - a.cost);
  if (order !== "newest") return some;
  // A conversation stays together, and is as new as its latest turn.
  const start = (run) => (run.id ? run.firstLine : run.lastLine);
  const latest = new Map(some.map((run) => [run.conversation, start(run)]));
  const place = (run) => (run.id ? latest.get(run.conversation) : start(run));
  return [...some].reverse().sort((a, b) => place(b) - place(a));
}

function show(toBadLine) {
  const { words, tool, order, view, mentions } = Object.fromEntries(new FormData(form));
  const terms = wordsOf(words), names = namesIn(terms), { kinds } = VIEWS[view];
  const matching = runs.filter((run) =>
    (!tool || run.tools.has(tool)) && terms.every((term) => textOf(run).includes(term)));
  const named = matching.filter((run) => names.every((name) => run.names.has(name)));
  const found = mentions ? matching : named;
  const inView = (some) => some.filter((run) => isInView(run, kinds));
  const shown = inOrder(inView(found), order);

  const isFound = (step) => terms.some((term) => textOf(step).includes(term));
  const isPicked = (step) => (!kinds || kinds.includes(step[KIND])) && (!tool || step[TOOL] === tool);
  drawList(shown, { isFound, isSought: toBadLine ? isBad : terms.length ? isFound : isPicked }, toBadLine);
  drawTotals(shown);
  drawCounts(found, shown);
  offerMentions(countRuns(inView(matching)) - countRuns(inView(named)));
}

function drawList(shown, look, toBadLine) {
  const areFew = countRuns(shown) <= OPEN_UP_TO;
  const attached = new Set(shown.filter((run, place) => run.turn && run.conversation === shown[place - 1]?.conversation));
  const draw = (run) => {
    const element = run.id ? drawRun(run, look, { isOpen: areFew || holds(run, isBad) }) : drawNotes(run, look);
    element.classList.toggle("same-conversation", attached.has(run));
    return element;
  };
  drawSome(list, shown, draw, RUNS_AT_ONCE, toBadLine ? startFor(shown, isBad, RUNS_AT_ONCE) : 0);
}

function drawCounts(found, shown) {
  for (const label of form.querySelectorAll("#views label")) {
    const { kinds } = VIEWS[label.control.value];
    label.querySelector("b").textContent = number(countRuns(found.filter((run) => isInView(run, kinds))));
  }
  const some = countRuns(shown), all = countRuns(runs);
  document.getElementById("found").textContent = some ? `Showing ${number(some)} of ${number(all)}` : "No run matches";
  document.getElementById("filtered").hidden = some === all;
}

// A search for a label leaves runs out, so the page says how many and offers them.
function offerMentions(howMany) {
  const offer = document.getElementById("mentions"), areShown = form.elements.mentions.checked;
  offer.hidden = !howMany;
  offer.querySelector("span").textContent =
    `${areShown ? "Also shown" : "Left out"}: ${count(howMany, "run")} in which this is only mentioned, and is not a label.`;
  offer.querySelector("button").textContent = areShown ? "Hide" : "Show";
}

// The address holds the choices after its #, so that they outlast a reload. That part is never sent.
function showAndKeep(toBadLine) {
  show(toBadLine);
  const defaults = { words: "", tool: "", order: "oldest", view: "all" };
  const chosen = [...new FormData(form)].filter(([name, value]) => value !== defaults[name]);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
}

function showAsKept() {
  const kept = new URLSearchParams(location.hash.slice(1));
  const { words, mentions, tool, order } = form.elements;
  form.reset();
  words.value = kept.get("words") ?? "";
  mentions.checked = kept.has("mentions");
  for (const select of [tool, order]) {
    select.selectedIndex = Math.max(0, [...select.options].findIndex(({ value }) => value === kept.get(select.name)));
  }
  for (const radio of form.querySelectorAll("[name=view]")) radio.checked ||= radio.value === kept.get("view");
  show(false);
}

function setUpFilters() {
  for (const [value, { name, kinds }] of Object.entries(VIEWS)) {
    if (kinds && !runs.some((run) => run.id && isInView(run, kinds))) continue;
    const radio = Object.assign(make("input", "unseen"), { type: "radio", name: "view", value, defaultChecked: !kinds });
    document.getElementById("views").append(make("label", "", radio, `${name} `, make("b")));
  }
  const tools = [...new Set(runs.flatMap((run) => [...run.tools]))].sort();
  // A model can make up any number of names. The search finds those that the list leaves out.
  form.elements.tool.append(...tools.slice(0, 500).map((tool) => new Option(tool.slice(0, 64), tool)));
  form.elements.words.addEventListener("input", () => (form.elements.mentions.checked = false));
  form.addEventListener("input", () => showAndKeep(false));
  form.addEventListener("submit", (event) => event.preventDefault());
  document.querySelector("#mentions button").addEventListener("click", () => form.elements.mentions.click());
  window.addEventListener("hashchange", showAsKept);
}

function setUpJump() {
  const button = document.getElementById("jump");
  button.hidden = !badLine || !runs.some((run) => holds(run, isBad));
  button.addEventListener("click", () => {
    form.reset();
    showAndKeep(true);
    const row = document.getElementById("first-bad-line");
    focusOn(row);
    row.scrollIntoView({ block: "center" });
  });
}

// The row, or the button for more rows, that comes after or before an element.
function rowNextTo(element, isDown) {
  const rows = [...list.querySelectorAll("summary, .more")].filter((row) => !row.closest("details:not([open]) > .steps"));
  if (element === document.body) { // nothing has the focus, so start with what is in the window
    return isDown ? rows.find((row) => row.getBoundingClientRect().top >= 0)
      : rows.findLast((row) => row.getBoundingClientRect().bottom <= innerHeight);
  }
  const lies = (where) => (row) => element.compareDocumentPosition(row) & where;
  if (isDown) return rows.find(lies(Node.DOCUMENT_POSITION_FOLLOWING));
  if (!list.contains(element) && element.type !== "radio") return null;
  return rows.findLast(lies(Node.DOCUMENT_POSITION_PRECEDING)) ?? form.elements.words;
}

function onKey(event) {
  const { key, target } = event;
  if (key === "/" && target !== form.elements.words) {
    event.preventDefault();
    form.elements.words.focus();
  }
  // Menus and the browser's own shortcuts need the arrow keys. The row of filters keeps Left and Right.
  if (target.matches("select") || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const row = (key === "ArrowDown" || key === "ArrowUp") && rowNextTo(target, key === "ArrowDown");
  if (row) {
    event.preventDefault();
    row.focus();
  } else if ((key === "ArrowRight" || key === "ArrowLeft") && target.matches("summary")) {
    target.parentElement.open = key === "ArrowRight";
  }
}

runs.forEach(survey);
setUpFilters();
setUpJump();
document.addEventListener("keydown", onKey);
showAsKept();
