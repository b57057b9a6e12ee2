// Filters the report's list of students. The search ignores letter case and accents.
const students = [...document.querySelectorAll(".student")];
const [search, flagged, shown] = ["name", "flagged", "shown"].map((id) => document.getElementById(id));
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function filter() {
  for (const student of students) {
    const named = plain(student.querySelector("bdi").textContent).includes(plain(search.value.trim()));
    student.hidden = !named || (flagged.checked && !student.querySelector(".warn"));
  }
  shown.textContent = `${students.filter((student) => !student.hidden).length} of ${students.length}`;
}

// A link to a student opens their feedback, even if a filter was hiding them.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  [search.value, flagged.checked] = ["", false];
  filter();
  document.querySelector(link.hash).parentElement.open = true;
});
document.addEventListener("input", filter);
filter();
