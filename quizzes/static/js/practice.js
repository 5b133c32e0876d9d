// Keeps the answers to a practice problem in local storage, until the problem is marked.
{
  const KEY_PREFIX = "practice ";
  const MAX_AGE_MS = 30 * 24 * 60 * 60 * 1000;

  const key = KEY_PREFIX + document.querySelector("[data-practice-draft]").dataset.practiceDraft;
  const form = document.querySelector("form:has(.part)");
  const fields = new AnswerFields(form);
  const readDraft = (name) => JSON.parse(localStorage.getItem(name)) ?? { answers: {} };
  let isUnstored = false;

  // Storage can be full or disabled. Returns whether `action` succeeded.
  function tryStorage(action) {
    try {
      action();
      return true;
    } catch {
      return false;
    }
  }

  function storeInput(control) {
    const { answers } = readDraft(key);
    answers[control.name] = fields.getAnswer(control.closest(".part"));
    localStorage.setItem(key, JSON.stringify({ answers, savedAt: Date.now() }));
  }

  function restoreDraft() {
    for (const [field, answer] of Object.entries(readDraft(key).answers)) {
      const part = fields.getPart(field);
      if (part) fields.setAnswer(part, answer);
    }
  }

  function deleteOldDrafts() {
    for (const name of Object.keys(localStorage).filter((other) => other.startsWith(KEY_PREFIX))) {
      const isMarked = name === key && !form;
      if (isMarked || Date.now() - readDraft(name).savedAt > MAX_AGE_MS) localStorage.removeItem(name);
    }
  }

  tryStorage(deleteOldDrafts);
  if (form) {
    form.addEventListener("input", ({ target }) => (isUnstored = !tryStorage(() => storeInput(target)) || isUnstored));
    form.addEventListener("submit", () => (isUnstored = false));
    addEventListener("beforeunload", (event) => isUnstored && event.preventDefault());
    addEventListener("storage", (event) => event.key === key && restoreDraft());
    addEventListener("pageshow", (event) => event.persisted && !isUnstored && tryStorage(restoreDraft));
    // On a slow connection, typing can begin before this script arrives.
    for (const control of fields.listEditedControls()) control.dispatchEvent(new Event("input", { bubbles: true }));
    tryStorage(restoreDraft);
  }
}
