// Menus are <details>, which work without scripts but do not close by themselves.
function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}

document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus(null);
});

// The second click of a double click can land on the next page, whose form has another idempotency key.
document.addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("button");
    if (event.detail < 2 || button?.type !== "submit" || button.form?.method !== "post") return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// Submitting a page that was restored by Back is a new action, not a duplicate.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  for (const input of document.getElementsByName("idempotency_key")) {
    input.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
  }
});
