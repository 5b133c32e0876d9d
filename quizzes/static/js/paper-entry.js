// Paper entry: keyboard navigation between inputs, and a draft in local storage until the server saves it.
{
  function useStorage(action) {
    try {
      return action(localStorage);
    } catch {
      return null; // disabled or full: the form still works
    }
  }

  function setUpDraft(form, inputs) {
    const name = form.dataset.draft;
    const { revision } = form.elements;
    const saveDraft = () => {
      const values = Object.fromEntries(inputs.map((input) => [input.id, input.value]));
      const draft = { revision: revision.value, typed: values };
      useStorage((storage) => storage.setItem(name, JSON.stringify(draft)));
    };
    form.addEventListener("input", saveDraft);
    if ("refused" in form.dataset) return saveDraft();

    const draft = useStorage((storage) => JSON.parse(storage.getItem(name)));
    const changedInputs = inputs.filter((input) => (draft?.typed[input.id] ?? input.value) !== input.value);
    if (!changedInputs.length) return;
    // Restore the draft's revision, so that the server detects a concurrent entry of this paper.
    revision.value = draft.revision;
    for (const input of changedInputs) {
      input.value = draft.typed[input.id];
      input.dispatchEvent(new Event("filled", { bubbles: true }));
    }
    const notice = document.getElementById("restored");
    notice.hidden = false;
    notice.querySelector("button").addEventListener("click", () => {
      useStorage((storage) => storage.removeItem(name));
      location.reload();
    });
  }

  function setUpKeys(form, inputs) {
    const focusTargets = [...inputs, document.getElementById("save-paper")];
    const focusElement = (element) => {
      element?.focus();
      element?.select?.();
    };
    form.addEventListener("keydown", (event) => {
      const index = focusTargets.indexOf(event.target);
      if (index < 0 || event.isComposing) return;
      const isEnter = event.key === "Enter";
      const isMultiline = event.target.value.includes("\n");
      if (isEnter && event.repeat) {
        // Ignore key repeat, which would move through all inputs and submit.
      } else if (isEnter && (event.ctrlKey || event.metaKey)) {
        form.requestSubmit(focusTargets.at(-1));
      } else if ((isEnter && event.shiftKey) || (event.key === "ArrowUp" && !isMultiline)) {
        focusElement(focusTargets[index - 1]);
      } else if (index < inputs.length && (isEnter || (event.key === "ArrowDown" && !isMultiline))) {
        focusElement(focusTargets[index + 1]);
      } else {
        return;
      }
      event.preventDefault();
    });
    const lastFilledIndex = inputs.findLastIndex((input) => input.value);
    const nextInput = document.getElementById("restored").hidden ? null : inputs[lastFilledIndex + 1];
    focusElement(form.querySelector('[aria-invalid="true"]') ?? nextInput ?? inputs[0]);
  }

  const savedDraft = document.querySelector("[data-saved]")?.dataset.saved;
  if (savedDraft) useStorage((storage) => storage.removeItem(savedDraft));
  document.getElementById("find-paper")?.elements.code.select();
  const entryForm = document.getElementById("entry");
  if (entryForm) {
    const inputs = [...entryForm.querySelectorAll("[data-number]")];
    setUpDraft(entryForm, inputs);
    setUpKeys(entryForm, inputs);
  }
}
