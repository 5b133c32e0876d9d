// A response renders the values that its request sent. This restores whatever was typed after that.
const Redraw = (() => {
  const editedFields = new Map(); // by request in flight: the selectors of fields edited since it was sent
  const snapshots = new WeakMap(); // by request: those fields' elements before the swap

  function getSelector(field) {
    const name = `[name="${CSS.escape(field.name)}"]`;
    const isChoice = field.type === "checkbox" || field.type === "radio";
    return isChoice ? `${name}[value="${CSS.escape(field.value)}"], ${name}:not([value])` : name;
  }

  function restoreField({ selector, oldField, hadFocus }) {
    const field = document.querySelector(selector);
    if (!field || field === oldField) return;
    if (field.type === "file") field.files = oldField.files;
    else Object.assign(field, { value: oldField.value, checked: oldField.checked });
    if (hadFocus) {
      field.focus();
      if (oldField.selectionStart != null) field.setSelectionRange(oldField.selectionStart, oldField.selectionEnd);
    }
    field.dispatchEvent(new Event("input", { bubbles: true }));
    if (field.type !== "file") return;
    htmx.process(field);
    setTimeout(() => field.dispatchEvent(new Event("change"))); // uploads it, once this request has ended
  }

  document.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
    editedFields.set(xhr, new Set());
    xhr.addEventListener("loadend", () => editedFields.delete(xhr));
  });
  document.addEventListener("input", ({ target }) => {
    for (const selectors of editedFields.values()) selectors.add(getSelector(target));
  });
  document.addEventListener("htmx:beforeSwap", ({ detail: { xhr } }) => {
    const fields = [...(editedFields.get(xhr) ?? [])].map((selector) => {
      const oldField = document.querySelector(selector);
      return { selector, oldField, hadFocus: oldField === document.activeElement };
    });
    snapshots.set(xhr, fields.filter(({ oldField }) => oldField));
  });
  // On the document, so that it runs after the editor has reopened its <details> and moved the focus.
  document.addEventListener("htmx:afterSwap", ({ detail: { xhr } }) => snapshots.get(xhr)?.forEach(restoreField));

  return {
    hasInputSince: (xhr, container) => [...(editedFields.get(xhr) ?? [])].some((selector) => container.querySelector(selector)),
  };
})();
