// The attempt page: autosave scheduling, save state, countdown, progress overview and submission.
{
  const SAVE_DEBOUNCE_MS = 1500; // after the last keystroke
  const MAX_UNSAVED_MS = 10000; // during continuous typing
  const POLL_MS = 50000; // for added time and other tabs' answers
  const WARNING_MINUTES = [1, 5];
  const STATES = { saved: "Saved", saving: "Saving…", failed: "Not saved" };
  const STALE_STATES = { saving: "Updating…", failed: "Not up to date" };

  const getElement = (id) => document.getElementById(id);
  const form = getElement("paper");
  const dialog = getElement("confirm");
  const fields = new AnswerFields(form);
  const autosave = new Autosave(form.dataset, Number(form.elements.revision.value), fields.getDefaultAnswers());
  const uploads = new Uploads(form, {
    getRevision: () => autosave.revision,
    refresh: () => Promise.resolve(pendingSave).then(saveAnswers),
    onChange() {
      showState();
      showProgress();
    },
  });
  const clarifications = new Clarifications();
  const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const draftInput = createElement("input", { type: "hidden", name: "draft" });
  const buttonInput = createElement("input", { type: "hidden" });
  const getRandomBetween = (low, high) => low + Math.random() * (high - low);

  let endsAt = null; // on the monotonic clock, which changes to the system time do not affect
  let saveTimer, pendingSave, firstUnsavedAt, isPosting, isLeaving;
  let failureCount = 0;

  // Answers

  // A step inside collapsed working is hidden and cannot receive focus.
  const revealPart = (element) => element.closest(".problem-working")?.setAttribute("open", "");

  function focusControl(control) {
    revealPart(control);
    (control.closest(".upload")?.querySelector("[name=files]") ?? control).focus();
  }

  function showAnswers() {
    for (const [field, answer] of Object.entries(autosave.getAnswers())) {
      const part = fields.getPart(field);
      if (part && fields.setAnswer(part, answer)) part.querySelector(".part-result")?.remove();
    }
    showConflicts();
  }

  function showConflicts() {
    const rejectedEdits = new Map(autosave.store.listRejected().map((edit) => [EditStore.getId(edit), edit]));
    for (const notice of form.querySelectorAll(".part-conflict")) {
      if (!rejectedEdits.delete(notice.dataset.edit)) notice.remove();
    }
    for (const edit of rejectedEdits.values()) {
      const part = fields.getPart(edit.field);
      if (!part) continue;
      part.querySelector(".part-work").append(buildConflictNotice(part, edit));
      revealPart(part);
    }
    const firstPart = form.querySelector(".part:has(.part-conflict)");
    getElement("conflict").hidden = !firstPart;
    if (firstPart) getElement("conflict").querySelector("a").href = `#${firstPart.id}`;
  }

  function buildConflictNotice(part, edit) {
    const isText = part.querySelector("[type=text], textarea");
    const text = [edit.value].flat().join("; ");
    const description = isText ? (text.trim() ? `“${text}”` : "Your deletion") : "Your choice";
    const notice = createElement("div", {
      className: "part-conflict",
      textContent: `${description} was not saved, because this answer was changed elsewhere.`,
    });
    notice.dataset.edit = EditStore.getId(edit);
    const buildButton = (textContent, resolveConflict) =>
      createElement("button", {
        type: "button",
        className: "btn btn-secondary btn-sm",
        textContent,
        onclick() {
          resolveConflict();
          showAnswers();
          showProgress();
          fields.listControls(part)[edit.index ?? 0]?.focus();
        },
      });
    const actions = createElement("div", { className: "actions" });
    actions.append(
      buildButton("Use mine", () => recordEdit(edit)),
      buildButton("Keep the saved answer", () => autosave.store.remove(edit)),
    );
    notice.append(actions);
    return notice;
  }

  function recordEdit(input) {
    autosave.addEdit(input);
    fields.getPart(input.field).querySelector(".part-result")?.remove();
    showConflicts();
    showState();
    firstUnsavedAt ??= performance.now();
    const maxDelay = firstUnsavedAt + MAX_UNSAVED_MS - performance.now();
    if (!failureCount) scheduleSave(Math.min(SAVE_DEBOUNCE_MS, maxDelay, getRemainingMs() / 2));
  }

  // Saving

  function showState(error) {
    const [hasUnsent, isStale] = [autosave.hasUnsent || uploads.isBusy, autosave.isStale];
    const state = hasUnsent || isStale ? (failureCount ? "failed" : "saving") : "saved";
    getElement("save-state").dataset.state = state;
    getElement("save-state").textContent = (isStale && !hasUnsent ? STALE_STATES : STATES)[state];
    if (error === undefined) return;
    for (const alert of form.querySelectorAll("[data-trouble]")) {
      alert.hidden = alert.dataset.trouble !== error?.errorKind;
      if (!alert.hidden && error.message) alert.textContent = error.message;
    }
  }

  function scheduleSave(delay) {
    clearTimeout(saveTimer);
    saveTimer = setTimeout(saveAnswers, delay);
  }

  // Resolves to whether the server replied. At most one request is in flight.
  function saveAnswers() {
    clearTimeout(saveTimer);
    firstUnsavedAt = undefined;
    pendingSave ??= autosave
      .sendPending()
      .then(handleSaveSuccess, handleSaveFailure)
      .finally(() => (pendingSave = undefined));
    return pendingSave;
  }

  function handleSaveSuccess(reply) {
    if (failureCount) parsePendingNumbers();
    failureCount = 0;
    // An upload in flight is finished first, since a late file is kept for staff.
    if ((reply.is_over || reply.is_reissued) && !isLeaving && !uploads.isBusy) {
      isLeaving = true;
      location.replace(form.action);
    }
    showAnswers();
    getElement("not-submitted").hidden = true;
    setClock(reply.seconds_left);
    if (!isLeaving) clarifications.update(reply.clarification_revision);
    showState(null);
    showProgress();
    const isSynchronized = !autosave.hasUnsent && !autosave.isStale;
    scheduleSave(isSynchronized ? getPollDelay() : Math.min(SAVE_DEBOUNCE_MS, getRemainingMs() / 2));
    return true;
  }

  function handleSaveFailure(error) {
    if (!error.errorKind) reportError(error);
    failureCount += 1;
    showState(error);
    // Exponential backoff with jitter, so that clients do not all retry at once.
    const maxBackoff = getRemainingMs() < 30000 ? 3000 : 15000;
    scheduleSave(getRandomBetween(0.5, 1) * Math.min(1000 * 2 ** failureCount, maxBackoff));
    return false;
  }

  // Called when another tab stores an edit or receives an acknowledgement.
  function handleStorageChange() {
    const { hasUnsent, isStale } = autosave;
    if (!isStale) showAnswers();
    showState();
    showProgress();
    if (isStale && (hasUnsent || !document.hidden)) scheduleSave(0);
    // After that tab's own save, so that this one takes over only if that tab was closed.
    else if (hasUnsent && !failureCount && !firstUnsavedAt) {
      scheduleSave(Math.min(2 * SAVE_DEBOUNCE_MS, getRemainingMs() / 2));
    }
  }

  // Polls once shortly before the end, in case time was added, and then until the attempt is closed.
  function getPollDelay() {
    const remainingMs = getRemainingMs();
    const nearEnd =
      remainingMs > 25000
        ? remainingMs - getRandomBetween(5000, 20000)
        : Math.max(remainingMs, 0) + getRandomBetween(3000, 12000);
    return Math.min(getRandomBetween(0.8, 1.2) * POLL_MS, nearEnd);
  }

  // The clock

  const getRemainingMs = () => (endsAt === null ? Infinity : endsAt - performance.now());

  function setClock(seconds) {
    endsAt = seconds === null ? null : performance.now() + seconds * 1000;
    showClock();
  }

  function formatClock(seconds) {
    if (seconds >= 2 * 86400) return `${Math.floor(seconds / 86400)} days left`;
    const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
    const padNumber = (count) => String(count).padStart(2, "0");
    return `${hours ? `${hours}:${padNumber(minutes)}` : minutes}:${padNumber(seconds % 60)} left`;
  }

  function showClock() {
    const seconds = Math.max(0, Math.ceil(getRemainingMs() / 1000));
    const minutes = WARNING_MINUTES.find((limit) => seconds <= limit * 60);
    const clock = getElement("clock");
    clock.parentElement.hidden = endsAt === null;
    clock.parentElement.classList.toggle("is-low", Boolean(minutes));
    clock.textContent = seconds ? formatClock(seconds) : "Time is up";

    const warning = getElement("time-warning");
    const warningText =
      `Less than ${minutes} minute${minutes > 1 ? "s" : ""} left. Your saved answers will be submitted.`;
    const message = seconds ? warningText : "Time is up. Your saved answers are being submitted.";
    // Set the text only when it changes, so that screen readers announce it once.
    if (minutes && warning.textContent !== message) warning.textContent = message;
    warning.hidden = !minutes;

    const problems = form.querySelector(".paper-problems");
    if (!seconds && !problems.inert && autosave.hasUnsent) saveAnswers();
    problems.inert = !seconds;
  }

  // The monotonic clock can stop during system sleep. Resynchronize when it drifts from the wall clock.
  let clockGap = Date.now() - performance.now();
  setInterval(() => {
    const gap = Date.now() - performance.now();
    if (Math.abs(gap - clockGap) > 2000) saveAnswers();
    clockGap = gap;
    showClock();
  }, 500);

  // The overview

  const isStep = (part) => part.matches(".part-step");

  function getProgress(part) {
    if (part.querySelector("[aria-invalid=true]")) return "unreadable";
    const filled = [fields.getAnswer(part)].flat().map((value) => value.trim() !== "");
    if (!filled.includes(true)) return "not answered";
    return filled.includes(false) ? "partly answered" : "answered";
  }

  function showProgress() {
    const outstanding = [];
    let answeredCount = 0;
    for (const link of form.querySelectorAll(".overview a")) {
      const progressValues = new Set();
      for (const part of getElement(link.hash.slice(1)).querySelectorAll(".part")) {
        const progress = getProgress(part);
        if (!isStep(part)) {
          progressValues.add(progress);
          if (progress === "answered") answeredCount += 1;
        }
        const status = getOutstandingStatus(part, progress);
        if (status) outstanding.push(buildOutstandingItem(link.textContent, part, status));
      }
      const overall = progressValues.size === 1 ? [...progressValues][0] : "partly answered";
      link.dataset.progress = progressValues.has("unreadable") ? "unreadable" : overall;
      link.title = `Problem ${link.textContent}: ${link.dataset.progress}`;
    }
    // Do not replace the list while it contains the focus.
    const list = getElement("outstanding");
    if (!list.contains(document.activeElement)) list.replaceChildren(...outstanding);
    const total = form.querySelectorAll(".part:not(.part-step)").length;
    getElement("answered").textContent = `${answeredCount} of ${total} parts answered`;
  }

  function getOutstandingStatus(part, progress) {
    if (part.querySelector(".part-conflict")) return "has an edit that was not saved";
    if (part.querySelector(".upload-pending")) return "has a file that is still uploading";
    if (part.querySelector(".upload-failed")) return "has a file that was not saved";
    if (progress === "unreadable" || (progress !== "answered" && !isStep(part))) return progress;
    return part.querySelector("[data-unread]") && "not checked yet";
  }

  function buildOutstandingItem(position, part, progress) {
    const label = isStep(part)
      ? `working (${part.querySelector(".part-prompt").textContent})`
      : part.querySelector(".part-letter").textContent;
    const textContent = `Problem ${position} ${label}`;
    const line = document.createElement("li");
    line.dataset.progress = progress;
    line.append(Object.assign(document.createElement("a"), { href: `#${part.id}`, textContent }), ` ${progress}`);
    return line;
  }

  // What the student must see before the page is left: rejected edits and files, and unreadable numbers.
  const listWarnings = () => [...form.querySelectorAll(".part-conflict, .upload-failed, [aria-invalid=true]")];

  // Submitting and checking leave the page, so they proceed only after a save gets a reply.
  async function submitForm(button) {
    if (isPosting) return;
    isPosting = true;
    const shownWarnings = new Set(listWarnings());
    getElement("uploading").hidden = !uploads.isBusy;
    await uploads.waitUntilIdle();
    getElement("uploading").hidden = true;
    await pendingSave;
    const isReachable = (await saveAnswers()) || !form.querySelector("[data-trouble=rejected]").hidden;
    if (isReachable) await parsePendingNumbers();
    isPosting = false;
    getElement("not-submitted").hidden = isReachable;
    if (!isReachable || isLeaving) return;
    const newWarning = listWarnings().find((warning) => !shownWarnings.has(warning));
    if (newWarning) return showNewWarning(newWarning);
    if (button.name === "hand_in") {
      if (!dialog.open) return; // "Keep working" was pressed while the request was in flight
      for (const edit of autosave.store.listRejected()) autosave.store.remove(edit);
    }
    form.elements.csrfmiddlewaretoken.value = Autosave.getCsrfToken();
    draftInput.value = Autosave.serialize(autosave.buildMessage());
    Object.assign(buttonInput, { name: button.name, value: button.value });
    form.append(draftInput, buttonInput);
    isLeaving = true;
    // If the navigation is cancelled, the buttons must work again.
    setTimeout(() => (isLeaving = false), Autosave.TIMEOUT_MS);
    form.submit();
  }

  function showNewWarning(warning) {
    dialog.close();
    const part = warning.closest(".part");
    revealPart(part);
    part.scrollIntoView();
    (warning.matches("input") ? warning : warning.querySelector("button")).focus();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const button = event.submitter;
    const unreadable = button.name === "check" && button.closest(".problem").querySelector("[aria-invalid=true]");
    if (unreadable) return focusControl(unreadable);
    if (["hand_in", "check", "hint"].includes(button.name)) return submitForm(button);
    if (autosave.hasUnsent) saveAnswers();
    if (button.name === "confirm") {
      dialog.close();
      getElement("not-submitted").hidden = true;
      parsePendingNumbers();
      showProgress();
      dialog.showModal();
    }
  });

  dialog.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link) return;
    event.preventDefault();
    dialog.close();
    if (link.id !== "go-back") focusControl(fields.listControls(getElement(link.hash.slice(1)))[0]);
  });

  form.addEventListener("input", ({ target }) => target.closest(".part") && recordEdit(fields.getInput(target)));
  for (const name of ["change", "read"]) form.addEventListener(name, showProgress);

  addEventListener("online", saveAnswers);
  addEventListener("storage", ({ key }) => autosave.store.ownsKey(key) && handleStorageChange());
  document.addEventListener("visibilitychange", () => (!document.hidden || autosave.hasUnsent) && saveAnswers());
  addEventListener("pagehide", () => autosave.sendOnUnload());
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  addEventListener("beforeunload", (event) => (autosave.hasUnsent || uploads.isBusy) && !isLeaving && event.preventDefault());
  // The sticky header must not cover the focused field.
  new ResizeObserver(([{ target }]) =>
    document.documentElement.style.setProperty("--bar-height", `${target.offsetHeight}px`),
  ).observe(form.querySelector(".paper-top"));

  getElement("save-now").hidden = true;
  // On a slow connection, typing can begin before this script arrives.
  for (const control of fields.listEditedControls()) control.dispatchEvent(new Event("input", { bubbles: true }));
  showAnswers();
  // Subtract the load time, since the remaining seconds were computed when the page was rendered.
  const [navigationEntry] = performance.getEntriesByType("navigation");
  const loadSeconds = (performance.now() - (navigationEntry?.responseStart ?? 0)) / 1000;
  setClock(form.dataset.secondsLeft ? Number(form.dataset.secondsLeft) - loadSeconds : null);
  showState();
  showProgress();
  scheduleSave(autosave.hasUnsent || autosave.isStale ? 0 : getPollDelay());
}
