// Preserves focus and expanded sections when the editor is re-rendered, and the input when a request fails.
{
  const form = document.getElementById("editor");
  const getElement = (id) => document.getElementById(id);
  let hasUnsavedInput = "unsaved" in form.dataset;
  let openDetailsIds = [];
  let lastTextFieldId = null;

  function showRequestError() {
    getElement("trouble").hidden = false;
  }

  // Signing in again, in another tab, replaces the token.
  form.addEventListener("htmx:configRequest", ({ detail }) => {
    const token = document.cookie.match(/\bcsrftoken=(\w+)/)?.[1];
    if (token) detail.parameters.csrfmiddlewaretoken = token;
  });
  form.addEventListener("htmx:sendError", showRequestError);
  form.addEventListener("htmx:beforeOnLoad", (event) => {
    const { xhr } = event.detail;
    if (xhr.status !== 200 || new URL(xhr.responseURL).pathname !== location.pathname) {
      event.preventDefault(); // or the sign-in page would replace the form
      showRequestError();
      return;
    }
    getElement("trouble").hidden = true;
    if (!xhr.getResponseHeader("HX-Redirect")) return;
    if (Redraw.hasInputSince(xhr, getElement("settings"))) {
      event.preventDefault();
      continueEditing(xhr.getResponseHeader("Editor-Url"), xhr.getResponseHeader("Editor-Version"));
    } else {
      hasUnsavedInput = false;
    }
  });

  // The save succeeded but lacks the latest input, so the editor stays open on the saved version.
  function continueEditing(url, version) {
    history.replaceState(null, "", url);
    form.elements.opened.value = version;
    htmx.ajax("POST", url, { source: form, target: form, select: "#editor > *", values: { action: "continue" } });
  }

  form.addEventListener("htmx:beforeSwap", ({ target }) => {
    openDetailsIds = [...target.querySelectorAll("details[open][id]")].map((details) => details.id);
  });
  form.addEventListener("htmx:afterSwap", ({ target }) => {
    for (const id of openDetailsIds) getElement(id)?.setAttribute("open", "");
    if (target === form) getElement("refusal")?.focus();
    if (target.id === "preview") form.querySelector("#refusal.alert-danger")?.remove();
    if (target.id !== "settings") return;
    hasUnsavedInput = true;
    htmx.trigger("#preview", "rearranged");
    const addedRow = target.querySelector("[data-fresh]");
    const fields = [...(addedRow?.querySelectorAll("input:not([type=hidden]), textarea") ?? [])];
    fields.find((field) => !field.value && field.checkVisibility())?.focus();
  });

  form.addEventListener("input", ({ target }) => {
    if (!target.closest("#settings")) return;
    hasUnsavedInput = true;
    if (target.type !== "file") htmx.trigger("#preview", "edited");
    target.classList.remove("is-invalid");
    target.removeAttribute("aria-invalid");
    getElement(`${target.id}_error`)?.replaceChildren();
  });

  // Scrolls the preview to the part that is being edited.
  form.addEventListener("focusin", ({ target }) => {
    if (!target.closest("#settings")) return;
    if (target.matches("textarea, [name$=formula], [name$=correct_if]")) lastTextFieldId = target.id;
    const preview = getElement("preview");
    const partIndex = [...form.querySelectorAll("#id_parts > .item")].findIndex((row) => row.contains(target));
    const part = preview.querySelectorAll(".part")[partIndex];
    if (getElement("names")?.open) return;
    const offsetTop = part ? part.getBoundingClientRect().top - preview.getBoundingClientRect().top : -Infinity;
    preview.scrollTop = Math.max(0, preview.scrollTop + offsetTop - preview.clientHeight / 2);
  });

  // Inserts the clicked name at the caret: bare in a formula, and as a placeholder in text.
  form.addEventListener("click", ({ target }) => {
    const name = target.closest("[data-name]")?.dataset.name;
    const field = getElement(lastTextFieldId) ?? getElement("id_text");
    if (!name || field.name === "data") return;
    field.closest("details").open = true;
    const isFormula = /(formula|correct_if|conditions)$/.test(field.name);
    field.setRangeText(isFormula ? name : `{{${name}}}`, field.selectionStart, field.selectionEnd, "end");
    field.focus();
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });

  addEventListener("beforeunload", (event) => hasUnsavedInput && event.preventDefault());
  // Downloading the preview's data submits the form, but does not leave the page.
  form.addEventListener("submit", () => {
    const wasUnsaved = hasUnsavedInput;
    hasUnsavedInput = false;
    setTimeout(() => (hasUnsavedInput = wasUnsaved), 500);
  });
}
