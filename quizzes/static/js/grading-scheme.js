const schemeForm = document.getElementById("scheme");
const categoryRows = [...schemeForm.querySelectorAll("[data-category]")];
const addButton = document.getElementById("add-category");
const bulkSelect = document.getElementById("bulk-homework");
const MIN_VISIBLE_ROWS = 2;

// Offer each quiz only the categories that have a name. A selection survives while its name is retyped.
function updateCategoryOptions() {
  const names = categoryRows.map((row) => row.querySelector("input").value.trim());
  const hasCategories = names.some(Boolean);
  for (const select of schemeForm.querySelectorAll("[data-kind] select, #bulk-homework")) {
    const selected = select.value;
    const options = names
      .map((name, index) => new Option(name || "Not counted", index + 1))
      .filter((option, index) => names[index] || option.value === selected);
    select.replaceChildren(new Option(select === bulkSelect ? "Choose…" : "Not counted", ""), ...options);
    select.value = selected;
  }
  for (const element of schemeForm.querySelectorAll(".is-category, #bulk-assignment")) element.hidden = !hasCategories;
}

function updateAddButton() {
  addButton.hidden = !categoryRows.some((row) => row.hidden);
}

for (const row of categoryRows.slice(MIN_VISIBLE_ROWS)) row.hidden = "blank" in row.dataset;
updateAddButton();
updateCategoryOptions();

addButton.addEventListener("click", () => {
  const row = categoryRows.find((candidate) => candidate.hidden);
  row.hidden = false;
  row.querySelector("input").focus();
  updateAddButton();
});

schemeForm.addEventListener("input", ({ target }) => {
  if (target.name.startsWith("name_")) updateCategoryOptions();
  if (target !== bulkSelect || !target.value) return;
  for (const select of schemeForm.querySelectorAll('[data-kind="homework"] select')) select.value = target.value;
});

const presets = document.getElementById("letter-presets");
presets.hidden = false;
presets.addEventListener("click", ({ target }) => {
  if (!target.value) return;
  schemeForm.elements.letters.value = target.value.replaceAll(",", "\n");
  schemeForm.elements.letters.dispatchEvent(new Event("input", { bubbles: true }));
});
